// Parses a command line, and prints the help.

#include "support/CommandLine.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>

namespace sarek::tools {

static void printHelp(const Usage &usage, std::span<const Option> options) {
  constexpr size_t kHelpColumn = 30;
  std::string text = concat("usage: ", usage.tool, ' ', usage.synopsis, "\n\n");
  for (const Option &option : options) {
    std::string form = concat("  ", option.name);
    if (!option.value.empty())
      form += concat(option.name.starts_with("--") ? '=' : ' ', option.value);
    form.resize(std::max(kHelpColumn, form.size() + 1), ' ');
    text += concat(form, option.help, '\n');
  }
  std::fputs(text.c_str(), stdout);
}

static std::string_view takeWord(std::span<char *> &words) {
  std::string_view word = words.front();
  words = words.subspan(1);
  return word;
}

void CommandLine::takeOption(std::span<const Option> options,
                             std::span<char *> &words) {
  std::string_view word = takeWord(words);
  std::string_view name = word.substr(0, word.find('='));
  auto option =
      std::ranges::find(options, name == "-h" ? "--help" : name, &Option::name);
  if (option == options.end())
    fail("unknown option '", name, "'; the options are ",
         join(options, [](const Option &each) { return each.name; }));
  if (has(option->name) && !option->repeats)
    fail(name, " may be given only once");

  std::string_view value;
  if (option->value.empty() && name != word)
    fail(name, " takes no value");
  if (!option->value.empty()) {
    if (name != word)
      value = word.substr(name.size() + 1);
    else if (!words.empty() && !std::string_view(words[0]).starts_with("--"))
      value = takeWord(words);
    if (value.empty())
      fail(name, " needs a value, as in ", name, '=', option->value);
  }
  values[option->name].emplace_back(value);
}

std::optional<CommandLine> CommandLine::parse(const Usage &usage, int argc,
                                              char **argv) {
  std::vector<Option> options(usage.options.begin(), usage.options.end());
  options.push_back({"--help", "", "print this text"});
  options.push_back({"--version", "", "print the version"});

  CommandLine line;
  std::span<char *> words(argv + std::min(argc, 1), argv + argc);
  while (!words.empty()) {
    std::string_view word = words.front();
    if (word == "--") {
      line.inputs.insert(line.inputs.end(), words.begin() + 1, words.end());
      break;
    }
    if (word.starts_with('-') && word != "-")
      line.takeOption(options, words);
    else
      line.inputs.emplace_back(takeWord(words));
  }

  if (line.has("--help"))
    printHelp(usage, options);
  else if (line.has("--version"))
    std::puts(concat(usage.tool, ' ', SAREK_VERSION).c_str());
  else
    return line;
  return std::nullopt;
}

const char *CommandLine::get(std::string_view name) const {
  return has(name) ? values.at(name).front().c_str() : nullptr;
}

std::vector<std::string> CommandLine::getAll(std::string_view name) const {
  return has(name) ? values.at(name) : std::vector<std::string>();
}

} // namespace sarek::tools
