// Holds the back end's own declarations of the Driver API against cuda.h.

#include "backends/cuda/Driver.h"

#include <cuda.h>
#include <gtest/gtest.h>

using namespace sarek::runtime::cuda;

/// Whether two types are passed alike. Opaque structs match each other.
template <typename Ours, typename Theirs>
static constexpr bool isPassedAlike() {
  using std::is_pointer_v;
  if constexpr (is_pointer_v<Ours> && is_pointer_v<Theirs>)
    return isPassedAlike<std::remove_pointer_t<Ours>,
                         std::remove_pointer_t<Theirs>>();
  else if constexpr (std::is_integral_v<Ours>)
    return (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>) &&
           sizeof(Ours) == sizeof(Theirs);
  else
    return std::is_same_v<Ours, Theirs> ||
           (std::is_class_v<Ours> && std::is_class_v<Theirs>);
}

template <typename... Ours, typename... Theirs>
static constexpr bool isCalledAlike(Result (*)(Ours...),
                                    CUresult (*)(Theirs...)) {
  return (isPassedAlike<Ours, Theirs>() && ...);
}

TEST(CudaDeclarations, HaveTheValuesOfTheHeader) {
#define SAREK_CHECK(name, value, original)                                     \
  EXPECT_EQ(name, static_cast<int>(original));
  SAREK_CUDA_CONSTANTS(SAREK_CHECK)
#undef SAREK_CHECK
}

TEST(CudaDeclarations, HaveTheParametersOfTheHeader) {
#define SAREK_CHECK(name, suffix, ...)                                         \
  EXPECT_TRUE(isCalledAlike(std::add_pointer_t<Result(__VA_ARGS__)>(),         \
                            std::add_pointer_t<decltype(name)>()))             \
      << #name;
  SAREK_CUDA_FUNCTIONS(SAREK_CHECK)
  SAREK_CUDA_NEWER_FUNCTIONS(SAREK_CHECK)
#undef SAREK_CHECK
}

TEST(CudaDeclarations, HaveTheLayoutsOfTheHeader) {
  EXPECT_EQ(sizeof(LaunchAttribute), sizeof(CUlaunchAttribute));
  EXPECT_EQ(offsetof(LaunchAttribute, value),
            offsetof(CUlaunchAttribute, value));
  EXPECT_EQ(sizeof(TensorMap), sizeof(CUtensorMap));
  EXPECT_EQ(alignof(TensorMap) % alignof(CUtensorMap), 0U);
  EXPECT_EQ(sizeof(LaunchConfig), sizeof(CUlaunchConfig));
  EXPECT_EQ(offsetof(LaunchConfig, block), offsetof(CUlaunchConfig, blockDimX));
  EXPECT_EQ(offsetof(LaunchConfig, sharedBytes),
            offsetof(CUlaunchConfig, sharedMemBytes));
  EXPECT_EQ(offsetof(LaunchConfig, stream), offsetof(CUlaunchConfig, hStream));
  EXPECT_EQ(offsetof(LaunchConfig, attributes),
            offsetof(CUlaunchConfig, attrs));
  EXPECT_EQ(offsetof(LaunchConfig, attributeCount),
            offsetof(CUlaunchConfig, numAttrs));
}

// Drivers before 12.8 lack its second version, which has the same parameters.
#undef cuEventElapsedTime

TEST(CudaDeclarations, HaveTheSymbolsOfTheHeader) {
#define SAREK_SPELL(expanded) #expanded
#define SAREK_CHECK(name, suffix, ...)                                         \
  EXPECT_STREQ(#name suffix, SAREK_SPELL(name));
  SAREK_CUDA_FUNCTIONS(SAREK_CHECK)
  SAREK_CUDA_NEWER_FUNCTIONS(SAREK_CHECK)
#undef SAREK_CHECK
#undef SAREK_SPELL
}
