// Reads the recipes for tensor maps, and follows them at each launch.

#include "backends/cuda/TensorMaps.h"
#include "backends/cuda/Tokens.h"
#include "core/Error.h"

namespace sarek::runtime::cuda {

std::vector<TensorMapRecipe> findTensorMaps(std::string_view body,
                                            size_t slotCount) {
  constexpr std::string_view kMark = "// sarek.tensor_map ";
  std::vector<TensorMapRecipe> recipes;
  for (size_t at = body.find(kMark); at != body.npos;
       at = body.find(kMark, at + 1)) {
    Tokens tokens(body.substr(at + kMark.size()));
    TensorMapRecipe &own = recipes.emplace_back();
    for (auto *number :
         {&own.address, &own.elementBytes, &own.boxRows, &own.boxColumns,
          &own.rows, &own.columns, &own.stride}) {
      std::string_view word = tokens.take();
      number->isSlot = word.starts_with('%');
      word.remove_prefix(number->isSlot ? 1 : 0);
      if (std::from_chars(word.begin(), word.end(), number->value).ec !=
              std::errc() ||
          (number->isSlot && static_cast<size_t>(number->value) >= slotCount) ||
          recipes.size() > abi::kMaxTensorMaps)
        fail(SAREK_ERROR_ARGUMENT, "the code has a damaged tensor map");
    }
  }
  return recipes;
}

void TensorMapRecipe::encode(const Driver &driver, const uint64_t *slots,
                             TensorMap &map) const {
  auto get = [&](Number number) -> uint64_t {
    return number.isSlot ? slots[number.value] : number.value;
  };
  uint64_t bytes = get(elementBytes);
  // The third axis moves the view through the buffer, 16 bytes at a time.
  std::array<uint64_t, 3> sizes{get(columns), get(rows), abi::kMaxMappedSize};
  std::array<uint64_t, 2> strides{get(stride) * bytes, 16};
  if ((get(address) | strides[0]) % 16 != 0 || get(stride) < sizes[0] ||
      std::max({sizes[0] - 1, sizes[1] - 1, get(stride) - 1}) >=
          abi::kMaxMappedSize ||
      get(address) == 0)
    return;
  std::array<uint32_t, 3> box{static_cast<uint32_t>(get(boxColumns)),
                              static_cast<uint32_t>(get(boxRows)), 1};
  std::array<uint32_t, 3> steps{1, 1, 1};
  uint64_t span = box[0] * bytes;
  if (!driver.cuTensorMapEncodeTiled)
    fail(SAREK_ERROR_UNSUPPORTED, "NVIDIA's driver is too old for tensor maps");
  check(driver.cuTensorMapEncodeTiled(
            &map, bytes == 1 ? kMapOfBytes : kMapOfHalves, sizes.size(),
            reinterpret_cast<void *>(get(address)), sizes.data(),
            strides.data(), box.data(), steps.data(), kMapNotInterleaved,
            span == 128  ? kMapSwizzle128
            : span == 64 ? kMapSwizzle64
                         : kMapSwizzle32,
            kMapPromote128, kMapFillZero),
        "describe an array to its copy engine");
}

} // namespace sarek::runtime::cuda
