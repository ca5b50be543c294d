// Runs a kernel, given as text, on the interpreter.

#include "Kernel.h"
#include "mlir/Parser/Parser.h"

namespace sarek::interpreter {

static constexpr StringLiteral kTypes = R"(
!buffer = memref<?xi32>
!tile = memref<64xi32, #gpu.address_space<workgroup>>
!Pair = !sarek.record<Pair, small: i8, large: i32>
!pairs = memref<1x!Pair, #gpu.address_space<workgroup>>
)";

static constexpr StringLiteral kOpening = R"(
sarek.kernel @k(%a: !buffer, %b: !buffer) {
  %t = sarek.thread_id x
  %k = sarek.block_id x
  %g = sarek.global_id x
  %ti = sarek.thread_id x : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %first = arith.cmpi eq, %t, %c0 : index
  %lead = arith.cmpi eq, %k, %c0 : index
  %tile = sarek.shared : !tile )";

/// Gives each op a location within the part of the text that it stands in.
static void relocate(ModuleOp module, unsigned functionsLine,
                     unsigned bodyLine) {
  auto kernel = *module.getOps<KernelOp>().begin();
  module.walk([&](Operation *op) {
    auto old = cast<FileLineColLoc>(op->getLoc());
    unsigned line = old.getLine();
    auto move = [&](StringRef part, unsigned start) {
      op->setLoc(FileLineColLoc::get(module.getContext(), part, line - start,
                                     old.getColumn()));
    };
    if (line >= bodyLine)
      move("body", bodyLine);
    else if (op != module && !kernel->isAncestor(op))
      move("functions", functionsLine);
  });
}

std::string Kernel::run(int32_t blocks, int32_t threads) {
  DialectRegistry registry;
  registerInputDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<SarekDialect>();
  std::string head = (kTypes + functions + kOpening).str();
  OwningOpRef<ModuleOp> module =
      parseSourceString<ModuleOp>(head + body + "\n}", &context, "opening");
  if (!module)
    return "the test's kernel is not valid";
  relocate(*module, kTypes.count('\n') + 1, StringRef(head).count('\n') + 1);

  auto pass = [](int32_t *data) {
    return Argument{reinterpret_cast<std::byte *>(data), {kElements}, {1}};
  };
  Launch launch{
      .grid = {blocks, 1, 1},
      .block = {threads, 1, 1},
      .arguments = {pass(a.data()), pass(overlap ? &a[*overlap] : b.data())},
      .print = [&](StringRef, ArrayRef<uint64_t> values) { printed = values; },
      .traced = traced,
      .trace = [&](StringRef line) { trace.push_back(line.str()); }};
  return interpreter::run(*module->getOps<KernelOp>().begin(), launch)
      .value_or("");
}

testing::AssertionResult says(const std::string &text,
                              std::initializer_list<StringRef> parts) {
  size_t position = 0;
  for (StringRef part : parts) {
    position = text.find(part, position);
    if (position == std::string::npos)
      return testing::AssertionFailure()
             << "'" << part.str() << "' is missing from:\n"
             << text;
    position += part.size();
  }
  return testing::AssertionSuccess();
}

} // namespace sarek::interpreter
