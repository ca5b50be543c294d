// Fuzzes the dialect's parsers and verifiers, and takes what they accept on to
// core form.

#include "Fuzz.h"
#include "sarek-c/Engine.h"

/// Whatever is wrong with a source, it is the user's error and has a message.
static bool succeeded(SarekError *error) {
  if (!error)
    return true;
  sarek::test::require(sarekErrorCode(error) != SAREK_ERROR_INTERNAL &&
                           *sarekErrorMessage(error),
                       sarekErrorMessage(error));
  sarekErrorFree(error);
  return false;
}

bool sarek::test::fuzz(std::string_view input) {
  SarekSource source{"fuzz.mlir", input.empty() ? "" : input.data(),
                     input.size()};
  SarekModule *module = nullptr;
  if (!succeeded(sarekModuleLoad(&source, 1, nullptr, &module)))
    return false;
  SarekTranslation translation{.format = SAREK_FORMAT_CORE};
  SarekOutput *output = nullptr;
  if (succeeded(sarekModuleTranslate(module, &translation, &output)))
    sarekOutputFree(output);
  sarekModuleFree(module);
  return true;
}
