// Checks a back end's table, loads one from a shared library, and finds the
// intrinsics that back ends bring.

#include "core/Debug.h"
#include "core/Error.h"
#include "core/Registry.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <dlfcn.h>
#include <mutex>
#include <span>
#include <sstream>

using namespace sarek;
using namespace sarek::runtime;

static bool allOrNone(std::initializer_list<bool> present) {
  return std::min(present) == std::max(present);
}

static bool isComplete(const SarekBackend &table) {
  auto has = [](auto function) { return function != nullptr; };
  return table.discover && table.open && table.allocate && table.release &&
         table.write && table.read && table.copy && table.fill && table.load &&
         table.unload && table.launch &&
         (table.synchronous ||
          (table.synchronize && table.create_event && table.destroy_event &&
           table.record_event && table.query_event && table.elapsed)) &&
         allOrNone({has(table.create_stream), has(table.destroy_stream),
                    has(table.wait_event)}) &&
         allOrNone({has(table.wrap), has(table.unwrap)}) &&
         allOrNone({has(table.allocate_pinned), has(table.release_pinned)}) &&
         allOrNone({has(table.create_graph), has(table.destroy_graph),
                    has(table.launch_graph)});
}

static std::span<const SarekIntrinsic>
getIntrinsics(const SarekBackend &table) {
  return {table.intrinsics, table.intrinsics ? table.intrinsic_count : 0};
}

void sarek::runtime::checkTable(const SarekBackend &table) {
  if (table.abi_version != SAREK_BACKEND_ABI_VERSION)
    throw SarekError{SAREK_ERROR_ARGUMENT,
                     abi::concat("the back end has ABI version ",
                                 table.abi_version,
                                 ", and this runtime needs version ",
                                 SAREK_BACKEND_ABI_VERSION),
                     {{abi::concat(SAREK_BACKEND_ABI_VERSION),
                       abi::concat(table.abi_version)}}};
  std::string_view name = table.name ? table.name : "";
  if (name.empty() || name.find_first_of(":.") != std::string_view::npos)
    fail(SAREK_ERROR_ARGUMENT, "a back end needs a name without ':' or '.'");
  if (!isComplete(table))
    fail(SAREK_ERROR_ARGUMENT, "back end '", name,
         "' must fill in every function of its table that is not optional, "
         "and all or none of an optional group");
  for (const SarekIntrinsic &intrinsic : getIntrinsics(table))
    if (!intrinsic.name || !intrinsic.definition)
      fail(SAREK_ERROR_ARGUMENT, "an intrinsic of back end '", name,
           "' lacks its name or its definition");
}

static void loadPlugin(const std::string &path, std::string_view origin) {
  std::string subject =
      abi::concat("cannot load the plugin '", path, "'", origin, ": ");
  // Never closed: devices last as long as the process.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(SAREK_ERROR_NOT_FOUND, subject, dlerror());
  auto getTable = reinterpret_cast<decltype(&sarekPluginBackend)>(
      dlsym(library, "sarekPluginBackend"));
  if (!getTable)
    fail(SAREK_ERROR_ARGUMENT, subject,
         "it does not define sarekPluginBackend");
  const SarekBackend *table = getTable();
  if (!table)
    fail(SAREK_ERROR_UNAVAILABLE, subject, "it gives no back end");
  if (SarekError *error = sarekBackendRegister(table)) {
    error->message.insert(0, subject);
    rethrow(error);
  }
  debug(SAREK_DEBUG_FRAMEWORK, "loaded ", table->name, " from ", path);
}

/// The first failure among the plugins of SAREK_PLUGINS.
static std::atomic<SarekError *> listedProblem;

void sarek::runtime::loadListedPlugins() {
  // A plugin may ask for other back ends while it is being loaded.
  static thread_local bool isLoading = false;
  static std::once_flag loaded;
  if (isLoading)
    return;
  std::call_once(loaded, [] {
    const char *setting = std::getenv("SAREK_PLUGINS");
    std::istringstream paths(setting ? setting : "");
    isLoading = true;
    for (std::string path; std::getline(paths, path, ':');) {
      if (path.empty())
        continue;
      SarekError *error = guard([&] { loadPlugin(path, " of SAREK_PLUGINS"); });
      if (listedProblem)
        sarekErrorFree(error);
      else
        listedProblem = error;
    }
    isLoading = false;
  });
}

void sarek::runtime::checkListedPlugins() {
  loadListedPlugins();
  if (const SarekError *problem = listedProblem)
    throw SarekError(*problem);
}

SarekError *sarekBackendLoad(const char *path) {
  return guard([&] { loadPlugin(&require(path, "path"), ""); });
}

const char *sarekBackendFindIntrinsic(const char *name) {
  std::string_view whole = name ? name : "";
  size_t dot = whole.find('.');
  if (dot == std::string_view::npos)
    return nullptr;
  const SarekBackend *table = queryOrZero(
      [&] { return sarekBackendTable(std::string(name, dot).c_str()); });
  if (table)
    for (const SarekIntrinsic &intrinsic : getIntrinsics(*table))
      if (whole.substr(dot + 1) == intrinsic.name)
        return intrinsic.definition;
  return nullptr;
}
