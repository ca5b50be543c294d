// A fixture for ops through which the threads of a warp or block exchange
// values.

#ifndef SAREK_TEST_GROUPS_H
#define SAREK_TEST_GROUPS_H

#include "Combiners.h"

#include <span>

namespace sarek::test {

constexpr int kWarpSize = 32;

template <typename T>
struct GroupOp {
  /// Defines `%r` from `%v`, both of type `$T`. `%t` is the i32 number of the
  /// thread in its block.
  std::string code;
  /// Replaces the values of a group's threads by their results.
  std::function<void(std::span<T>)> apply;
};

class GroupTest : public DeviceTest {
protected:
  static std::string getKernel(const std::vector<std::string> &codes,
                               const std::string &type);

  /// `in` holds a value for each thread of a whole number of blocks. The last
  /// group of each block may be smaller than the others.
  template <typename T>
  void expectInGroups(const std::vector<GroupOp<T>> &ops, int groupSize,
                      Dim block, const std::vector<T> &in) {
    std::vector<std::string> codes;
    std::vector<T> expected;
    for (const GroupOp<T> &op : ops) {
      codes.push_back(op.code);
      std::vector<T> row = in;
      for (int start = 0; start < std::ssize(in); start += block.count())
        for (int first = 0; first < block.count(); first += groupSize)
          op.apply(std::span(row).subspan(
              start + first, std::min(groupSize, block.count() - first)));
      expected.insert(expected.end(), row.begin(), row.end());
    }
    Array<T> out = output<T>(expected.size());
    launch(getKernel(codes, valueType<T>()),
           {std::ssize(in) / block.count(), block},
           {out.as({std::ssize(ops), std::ssize(in)}), upload(in)});
    expectEqual(out, expected, [&](size_t i) {
      return codes[i / in.size()] + " in thread " +
             std::to_string(i % in.size());
    });
  }
};

} // namespace sarek::test

#endif // SAREK_TEST_GROUPS_H
