// Edits the text of PTX. A cubin, or text without the entry, stays as it is.

#include "backends/cuda/Adapt.h"
#include "backends/cuda/Tokens.h"
#include "core/Host.h"
#include "sarek-abi/Text.h"

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace sarek::runtime::cuda {
namespace {

/// `former` is a view into the code, and may be empty to insert `text` there.
struct Edit {
  std::string_view former;
  std::string text;
};

struct EntryText {
  /// The empty text before its declaration.
  std::string_view start;
  /// What lies between its braces.
  std::string_view body;
};

struct SharedArray {
  std::string_view name, declaration;
  int64_t alignment = 0, bytes = 0;
};

} // namespace

/// The driver reads up to the first zero, which a cubin has in its header.
static std::string_view getText(const std::string &code) {
  return code.c_str();
}

static void apply(std::vector<Edit> edits, std::string &code) {
  std::ranges::sort(edits, {}, [](const Edit &edit) {
    return std::pair(edit.former.data(), edit.former.size());
  });
  std::string result;
  size_t done = 0;
  for (const Edit &edit : edits) {
    size_t begin = edit.former.data() - code.data();
    result.append(code, done, begin - done).append(edit.text);
    done = begin + edit.former.size();
  }
  code = result.append(code, done);
}

static int getDepthChange(std::string_view token) {
  return (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0);
}

static std::optional<EntryText> findEntry(std::string_view ptx,
                                          std::string_view entry) {
  for (Tokens tokens(ptx); !tokens.peek().empty();) {
    std::string_view first = tokens.take();
    bool hasLinkage = first == ".visible" || first == ".weak";
    if (!(hasLinkage ? tokens.consume(".entry") : first == ".entry") ||
        !tokens.consume(entry))
      continue;
    while (!tokens.peek().empty() && tokens.peek() != "{" &&
           tokens.peek() != ";")
      tokens.take();
    std::string_view open = tokens.take();
    for (int depth = getDepthChange(open); depth > 0 && !tokens.peek().empty();)
      if (std::string_view token = tokens.take();
          (depth += getDepthChange(token)) == 0)
        return EntryText{first.substr(0, 0), {open.end(), token.begin()}};
  }
  return std::nullopt;
}

std::string_view findBody(const std::string &code, std::string_view entry) {
  return findEntry(getText(code), entry).value_or(EntryText()).body;
}

/// Reads `.shared .align 16 .b8 name[64];`, or such a declaration of a scalar.
static std::optional<SharedArray> readSharedArray(Tokens &tokens) {
  const char *begin = tokens.take().data();
  SharedArray array;
  if (!tokens.consume(".align") || (array.alignment = tokens.takeNumber()) <= 0)
    return std::nullopt;
  std::string_view type = tokens.take();
  if (type.size() < 3 ||
      std::from_chars(type.begin() + 2, type.end(), array.bytes).ptr !=
          type.end())
    return std::nullopt;
  array.bytes = std::min<int64_t>(array.bytes, 128) / 8;
  array.name = tokens.take();
  if (tokens.consume("[")) {
    array.bytes *= tokens.takeNumber();
    tokens.consume("]");
  }
  if (tokens.peek() != ";")
    return std::nullopt;
  array.declaration = {begin, tokens.take().data() + 1};
  return array;
}

int64_t makeSharedArraysDynamic(std::string &code, std::string_view entry) {
  constexpr int64_t kMostStaticBytes = 48 << 10;
  constexpr std::string_view kName = "$sarek_shared";
  std::optional<EntryText> found = findEntry(getText(code), entry);
  if (!found)
    return 0;
  std::vector<Edit> edits;
  std::map<std::string_view, int64_t> offsets;
  int64_t bytes = 0, alignment = 1;
  int depth = 0;
  std::string_view last = ";";
  for (Tokens tokens(found->body); !tokens.peek().empty();) {
    // Elsewhere the word is part of an instruction, or of a native body.
    if (tokens.peek() == ".shared" && last == ";" && depth == 0) {
      if (std::optional<SharedArray> array = readSharedArray(tokens)) {
        bytes = static_cast<int64_t>(roundUp(bytes, array->alignment));
        offsets[array->name] = std::exchange(bytes, bytes + array->bytes);
        alignment = std::max(alignment, array->alignment);
        edits.push_back({array->declaration, ""});
      }
      continue;
    }
    last = tokens.take();
    depth += getDepthChange(last);
    if (auto offset = offsets.find(last); offset != offsets.end())
      edits.push_back({last, abi::concat(kName, '+', offset->second)});
  }
  if (bytes <= kMostStaticBytes)
    return 0;
  edits.push_back(
      {found->start, abi::concat(".extern .shared .align ", alignment, " .b8 ",
                                 kName, "[]; ")});
  apply(std::move(edits), code);
  return bytes;
}

/// Whether a load through the read-only cache is in a loop, or may follow a
/// store. ptxas can start such a load early, but not an ordinary one.
static bool gainsFromReadOnlyLoads(std::string_view body) {
  // The labels so far, with the count of such loads before each.
  std::map<std::string_view, int> labels;
  std::set<std::string_view> labelsAfterStores;
  int loads = 0;
  bool hasStored = false, isConditional = false;
  for (Tokens tokens(body); !tokens.peek().empty();) {
    std::string_view token = tokens.take();
    if (token == "@" || token == ";") {
      isConditional = token == "@";
    } else if (token == "st") {
      hasStored |= tokens.peek() == ".global";
    } else if (token == ".nc") {
      if (hasStored)
        return true;
      ++loads;
    } else if (token == "bra" || token == "ret") {
      tokens.consume(".uni");
      if (auto label = labels.find(tokens.peek());
          label != labels.end() && label->second != loads)
        return true;
      if (hasStored)
        labelsAfterStores.insert(tokens.peek());
      hasStored &= isConditional;
    } else if (tokens.peek() == ":") {
      labels[token] = loads;
      hasStored |= labelsAfterStores.contains(token);
    }
  }
  return false;
}

/// Loads through the read-only cache are outside the memory model, so the wait
/// does not order them, and they must become ordinary ones. A kernel that would
/// be slower for that is left alone.
bool addWaitForEarlierLaunch(std::string &code, std::string_view entry) {
  constexpr int kFirstTarget = 90;
  std::optional<EntryText> found = findEntry(getText(code), entry);
  if (!found || gainsFromReadOnlyLoads(found->body))
    return false;
  std::vector<Edit> edits{{found->body.substr(0, 0), " griddepcontrol.wait;"}};
  int target = 0;
  for (Tokens tokens(getText(code)); !tokens.peek().empty();) {
    std::string_view token = tokens.take();
    if (token == ".target" && tokens.peek().starts_with("sm_"))
      std::from_chars(tokens.peek().begin() + 3, tokens.peek().end(), target);
    if (token == ".nc")
      edits.push_back({token, ""});
    // These have no ordinary form.
    if (token == "ldu" || token == "tex" || token == "tld4")
      return false;
  }
  if (target < kFirstTarget)
    return false;
  apply(std::move(edits), code);
  return true;
}

} // namespace sarek::runtime::cuda
