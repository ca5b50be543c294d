/* A back end that is built outside the tree, against the public headers alone.
 * Its two devices run the CPU's code in memory of their own, and it brings an
 * intrinsic. */

#include "sarek-runtime/Backend.h"

#ifndef ABI_VERSION
#define ABI_VERSION SAREK_BACKEND_ABI_VERSION
#endif

static const SarekBackend *cpu;

static SarekError *discover(int32_t *count) {
  *count = 2;
  return NULL;
}

static SarekError *openDevice(int32_t index, SarekDeviceInfo *info,
                              void **device) {
  SarekError *error = cpu->open(0, info, device);
  info->name = index == 0 ? "Acme One" : "Acme Two";
  info->shares_host_memory = false;
  return error;
}

static const SarekIntrinsic intrinsics[] = {
    {"rotate",
     "sarek.func @acme.rotate(%x: i32, %by: i32) -> i32 intrinsic uniform\n"
     "    native {opencl = \"$0 = rotate($1, $2);\"} {\n"
     "  %width = arith.constant 32 : i32\n"
     "  %back = arith.subi %width, %by : i32\n"
     "  %high = arith.shli %x, %by : i32\n"
     "  %low = arith.shrui %x, %back : i32\n"
     "  %rotated = arith.ori %high, %low : i32\n"
     "  sarek.return %rotated : i32\n"
     "}\n"}};

const SarekBackend *sarekPluginBackend(void) {
  static SarekBackend table;
  if (table.name)
    return &table;
  cpu = sarekBackendTable("cpu");
  table = (SarekBackend){.abi_version = ABI_VERSION,
                         .name = "acme",
                         .version = "7.1",
                         .priority = 10,
                         .execution_model = SAREK_EXECUTION_NATIVE,
                         .target = "cpu",
                         .intrinsics = intrinsics,
                         .intrinsic_count = 1,
                         .discover = discover,
                         .open = openDevice,
                         .load = cpu->load,
                         .unload = cpu->unload,
                         .launch = cpu->launch};
  sarekBackendUseHost(&table);
  return &table;
}
