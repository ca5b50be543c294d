// Mutates MLIR by its tokens and lines. Few mutations of bytes still parse, so
// they seldom reach a verifier or a pass.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t most);

using Parts = std::vector<std::string_view>;

static constexpr std::string_view kEdges[] = {"0",
                                              "1",
                                              "1024",
                                              "65537",
                                              "2147483647",
                                              "9223372036854775807",
                                              "i1",
                                              "i7",
                                              "i64",
                                              "ui8",
                                              "index",
                                              "f16",
                                              "f80",
                                              "none",
                                              "?",
                                              "-1",
                                              "complex<f32>",
                                              "!sarek.var<T>",
                                              "",
                                              "tuple<>",
                                              "memref<f32>",
                                              "vector<4xf32>",
                                              "!sarek.tuple<>"};

static Parts split(std::string_view text, bool byLines) {
  auto isInWord = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("_.%@!#").find(c) != -1UL;
  };
  Parts parts;
  for (size_t start = 0, end = 1; end <= text.size(); ++end)
    if (end == text.size() ||
        (byLines ? text[end - 1] == '\n'
                 : !isInWord(text[end - 1]) || !isInWord(text[end]))) {
      parts.push_back(text.substr(start, end - start));
      start = end;
    }
  return parts;
}

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t most,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  unsigned choice = random() % 8;
  if (choice == 0 || size == 0)
    return LLVMFuzzerMutate(data, size, most);
  bool byLines = choice < 3;
  Parts parts = split({data, size}, byLines);
  Parts words;
  std::ranges::copy_if(parts, std::back_inserter(words),
                       [](std::string_view part) { return part.size() > 1; });
  auto pick = [&](const auto &among) {
    return among[random() % std::size(among)];
  };
  auto place = parts.begin() + random() % parts.size();
  if (choice == 1) {
    parts.erase(place);
  } else if (choice == 2) {
    parts.insert(place, pick(parts));
  } else if (choice == 3 || words.empty()) {
    *place = pick(kEdges);
  } else {
    // A value for a value, and an op for one of its dialect.
    std::string_view old = pick(words);
    std::erase_if(words, [&](auto word) { return word[0] != old[0]; });
    *std::ranges::find(parts, old.data(), [](auto part) {
      return part.data();
    }) = choice == 4 ? pick(kEdges) : pick(words);
  }
  std::string text;
  for (std::string_view part : parts)
    text += part;
  return text.copy(data, most);
}
