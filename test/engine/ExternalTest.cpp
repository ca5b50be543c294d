// One kernel in each other language, on the same vectors as Sarek's own.

#include "Fixture.h"

namespace sarek::test {

static constexpr std::string_view kCuda = R"(
#include <stdint.h>
struct Pair { int32_t a; double b; };
extern "C" __global__ void bump(int *out, const int *in, int step, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] + step;
}
template <typename T> __global__ void reverse(T *data, Pair pair, int last) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] * pair.a + pair.b + last + EXTRA;
})";

static constexpr std::string_view kOpenCl = R"(
typedef struct { int a; long b; } Pair;
kernel void bump(global int *out, global const int *in, int step, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = in[i] + step;
}
kernel void reverse(global int *data, local int *tile, Pair pair, int last) {
  int t = get_local_id(0);
  tile[t] = data[t];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[t] = tile[get_local_size(0) - 1 - t] * pair.a + pair.b + last + EXTRA;
})";

/// Its bindings are out of order, and a constant has the id of a block's size.
static constexpr std::string_view kGlsl = R"(#version 450
layout(local_size_x_id = 7) in;
layout(constant_id = 0) const int kZero = 0;
layout(set = 2, binding = 0) readonly buffer In { int source[]; };
layout(set = 0, binding = 9) writeonly buffer Out { int result[]; };
layout(push_constant) uniform Values { int step; layout(offset = 20) int n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n && i < source.length()) result[i] = source[i] + step + kZero * EXTRA;
})";

static constexpr std::string_view kPtx = R"(.version 7.0
.target sm_70
.address_size 64
// .entry not_this(.param .u32 x) {}
.visible .entry bump(.param .u64 out, .param .u64 in, .param .u32 step, .param .s32 n) {
  .reg .pred p; .reg .b32 r<4>; .reg .b64 d<3>;
  mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x;
  mad.lo.s32 r0, r0, r1, r2;
  ld.param.s32 r1, [n];
  setp.ge.s32 p, r0, r1;
  @p ret;
  mul.wide.s32 d0, r0, 4;
  ld.param.u64 d1, [in]; add.s64 d1, d1, d0;
  ld.param.u64 d2, [out]; add.s64 d2, d2, d0;
  ld.u32 r2, [d1]; ld.param.u32 r3, [step];
  add.s32 r2, r2, r3;
  st.u32 [d2], r2;
  ret;
})";

namespace {
/// The parameter is a back end and the ending of a file.
class External : public OnDevice {
protected:
  cxx::Module load(int64_t sharedBytes = 0) const {
    std::string name = "k." + GetParam().substr(GetParam().find('_') + 1);
    const char *define = "EXTRA=100";
    bool isPtx = name == "k.ptx";
    return cxx::Module::parse(name.c_str(),
                              isPtx            ? kPtx
                              : name == "k.cu" ? kCuda
                              : name == "k.cl" ? kOpenCl
                                               : kGlsl,
                              {.device = device.get(),
                               .defines = &define,
                               .define_count = isPtx ? 0U : 1U,
                               .shared_bytes = sharedBytes});
  }

  const char *getBump() const {
    return GetParam() == "vulkan_comp" ? "main" : "bump";
  }
};

class ExternalShared : public External {};

template <typename Second>
struct Pair {
  int32_t a;
  Second b;
};
} // namespace
} // namespace sarek::test

template <>
inline constexpr const char *sarek::cxx::kTypeText<sarek::test::Pair<double>> =
    "(i32,f64)";
template <>
inline constexpr const char *sarek::cxx::kTypeText<sarek::test::Pair<int64_t>> =
    "(i32,i64)";

namespace sarek::test {

TEST_P(External, SharesVectorsWithSareksKernels) {
  cxx::Module module = load(), own = cxx::Module::parse("bump.mlir", kBump);
  cxx::Vector<int32_t> a(iota(1000)), b(1000);
  own.kernel().launch(cxx::Device("cpu"), 8, 128, b, a, 1, 1000);
  module.kernel(getBump()).launch(device, 16, 64, a, b, 10, 1000);
  // Only PTX does not tell that the kernel just reads it.
  EXPECT_TRUE(sarekVectorIsCurrent(b.get(), nullptr) ||
              GetParam() == "cuda_ptx");
  own.kernel().launch(device, 8, 128, b, a, 100, 1000);
  EXPECT_EQ(b.read(), iota(1000, 111));
}

TEST_P(External, TakesSlicesAtAnyOffset) {
  cxx::Module module = load();
  Ints expected = iota(2000);
  cxx::Vector<int32_t> data(expected);
  for (auto [to, from, n] :
       {std::tuple(256, 1024, 100), std::tuple(3, 1001, 77),
        std::tuple(5, 5, 200), std::tuple(9, 700, 0)}) {
    module.kernel(getBump()).launch(device, 4, 64, data.slice(to, n),
                                    data.slice(from, n), 7, n);
    for (int i = 0; i < n; ++i)
      expected[to + i] = expected[from + i] + 7;
    ASSERT_EQ(data.read(), expected) << to;
  }
}

TEST_P(External, ChecksItsArguments) {
  cxx::Module module = load();
  cxx::Vector<int32_t> data(8);
  auto refuse = [&](const auto &...arguments) {
    return failureOf(
        [&] { module.kernel(getBump()).launch(device, 1, 4, arguments...); });
  };
  EXPECT_HAS(refuse(data, data, 1), "expected 4 arguments, found 3");
  EXPECT_HAS(refuse(data, data, 1.F, 4),
             "argument 2: expected a value of type i32");
  EXPECT_HAS(refuse(data, data, 1, int64_t{4}), "found a value of type i64");
  EXPECT_HAS(refuse(data, 1, 1, 4), "argument 1: expected an array");
  EXPECT_HAS(refuse(data, cxx::View(data, {4}, {2}), 1, 4),
             "argument 1: expected a dense");
  EXPECT_HAS(refuse(data, cxx::View(data, {9}), 1, 4), "inside its buffer");
  if (GetParam() != "cuda_ptx") {
    EXPECT_HAS(refuse(cxx::Vector<float>(8), data, 1, 4),
               "expected an array of i32");
  }
  EXPECT_HAS(failureOf([&] {
               module.kernel(getBump()).launch(cxx::Device("cpu"), 1, 4, data,
                                               data, 1, 4);
             }),
             "devices, not on cpu:0");
}

INSTANTIATE_TEST_SUITE_P(, External,
                         testing::Values("cuda_cu", "cuda_ptx", "opencl_cl",
                                         "vulkan_comp"),
                         getName);

TEST_P(ExternalShared, TakesStructsMacrosAndDynamicSharedMemory) {
  cxx::Module module = load(64 * sizeof(int32_t));
  cxx::Vector<int32_t> data(iota(64));
  if (GetParam() == "cuda_cu")
    module.kernel("reverse<int>")
        .launch(device, 1, 64, data, Pair<double>{-1, 60}, 3);
  else
    module.kernel("reverse").launch(device, 1, 64, data, Pair<int64_t>{-1, 60},
                                    3);
  EXPECT_EQ(data.read(), iota(64, 100));
  EXPECT_HAS(failureOf([&] {
               load(1 << 30).kernel("bump").launch(device, 1, 1, data, data, 1,
                                                   1);
             }),
             "bytes of shared memory");
}

INSTANTIATE_TEST_SUITE_P(, ExternalShared,
                         testing::Values("cuda_cu", "opencl_cl"), getName);

} // namespace sarek::test
