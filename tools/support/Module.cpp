// Reads the input files, and hands them to the engine.

#include "support/Module.h"

#include <cstdio>

namespace sarek::tools {

Owned<SarekModule> loadModule(const CommandLine &line,
                              SarekModuleOptions options) {
  const std::vector<std::string> &paths = line.getInputs();
  if (paths.empty())
    fail("no input: name a .mlir file, or '-' for standard input; --help "
         "lists the options");
  // Reserved, as the sources point into the texts.
  std::vector<std::string> texts;
  texts.reserve(paths.size());
  std::vector<SarekSource> sources;
  for (const std::string &path : paths) {
    const std::string &text = texts.emplace_back(readSource(path));
    sources.push_back(
        {path == "-" ? "<stdin>" : path.c_str(), text.c_str(), text.size()});
  }
  options.plan = line.get("--plan");
  if (line.has("--remarks"))
    options.remark_handler = [](void *, const char *remark) {
      std::fprintf(stderr, "%s\n", remark);
    };
  SarekModule *module = nullptr;
  check(sarekModuleLoad(sources.data(), sources.size(), &options, &module));
  return {module, sarekModuleFree};
}

void checkNotSource(const CommandLine &line, const char *path) {
  std::error_code ignored;
  for (const std::string &source : line.getInputs())
    if (path && source != "-" &&
        std::filesystem::is_regular_file(source, ignored) &&
        std::filesystem::equivalent(source, path, ignored))
      fail("the output '", path, "' would replace the source '", source, "'");
}

} // namespace sarek::tools
