// Writes a kernel while it runs, compiles it, and launches it on the default
// device. The kernel evaluates the polynomial whose coefficients are on the
// command line, the highest first:
//
//   sarek-jit-example 2 0 -1

#include "sarek-c/EngineCxx.h"

#include <bit>
#include <cmath>
#include <iostream>
#include <sstream>

using namespace sarek::cxx;

/// Horner's rule, with the coefficients as constants.
static std::string writeKernel(const std::vector<float> &coefficients) {
  std::ostringstream text;
  text
      << "sarek.kernel @polynomial(%out: memref<?xf32>, %in: memref<?xf32>) {\n"
         "  %i = sarek.global_id x\n"
         "  %x = memref.load %in[%i] : memref<?xf32>\n"
         "  %sum0 = arith.constant 0.0 : f32\n";
  for (size_t k = 0; k < coefficients.size(); ++k)
    text << "  %c" << k << " = arith.constant 0x" << std::hex
         << std::bit_cast<uint32_t>(coefficients[k]) << std::dec << " : f32\n"
         << "  %sum" << k + 1 << " = math.fma %sum" << k << ", %x, %c" << k
         << " : f32\n";
  text << "  memref.store %sum" << coefficients.size()
       << ", %out[%i] : memref<?xf32>\n}\n";
  return text.str();
}

static int run(const std::vector<float> &coefficients) {
  constexpr int kBlocks = 64, kBlock = 128, kCount = kBlocks * kBlock;
  std::vector<float> points(kCount);
  for (int i = 0; i < kCount; ++i)
    points[i] = static_cast<float>(i) / kCount;

  Device device;
  Module module = Module::parse("polynomial.mlir", writeKernel(coefficients));
  Vector<float> in(points), out(kCount);
  module.kernel().launch(device, kBlocks, kBlock, out, in);
  device.synchronize();

  int wrong = 0;
  std::vector<float> values = out.read();
  for (int i = 0; i < kCount; ++i) {
    float sum = 0;
    for (float coefficient : coefficients)
      sum = std::fma(sum, points[i], coefficient);
    wrong += values[i] != sum;
  }
  SarekKernelStatistics kernel = sarekKernelStatistics(module.kernel().get());
  std::cout << device.info().id << ": p(0.5) = " << values[kCount / 2] << "; "
            << kCount << " results, " << wrong << " wrong\n"
            << "compiled " << kernel.compiles << ", from the cache "
            << kernel.cache_loads << '\n';
  return wrong != 0;
}

int main(int argc, char **argv) {
  std::vector<float> coefficients;
  for (const char *word : std::span(argv, argc).subspan(1)) {
    std::istringstream number(word);
    if (!(number >> coefficients.emplace_back()) || !number.eof()) {
      std::cerr << "'" << word << "' is not a number\n";
      return 1;
    }
  }
  try {
    return run(coefficients.empty() ? std::vector{2.F, 0.F, -1.F}
                                    : coefficients);
  } catch (const Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
