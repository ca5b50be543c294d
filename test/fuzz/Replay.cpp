// Runs a target on the files in some folders, in builds without libFuzzer.

#include "Fuzz.h"
#include "sarek-abi/Files.h"

int main(int argc, char **argv) {
  int accepted = 0, refused = 0;
  for (int i = 1; i < argc; ++i)
    for (const auto &file : std::filesystem::directory_iterator(argv[i])) {
      bool isAccepted = sarek::test::fuzz(sarek::abi::readFile(file.path()));
      ++(isAccepted ? accepted : refused);
    }
  std::printf("%d accepted, %d refused\n", accepted, refused);
}
