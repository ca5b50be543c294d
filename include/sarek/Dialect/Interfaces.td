// What passes need to know of an op. Each op declares these facts where it is
// defined, so that no pass keeps a list of ops.

#ifndef SAREK_INTERFACES_TD
#define SAREK_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Sarek_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::sarek::trait";
}

class Sarek_Interface<string name> : OpInterface<name # "OpInterface"> {
  let cppNamespace = "::sarek";
}

// The op may stand in core form, so every back end must handle it.
def Sarek_Core : Sarek_Trait<"Core">;
// Only the compiler makes the op, and a kernel's source may not use it.
def Sarek_Internal : Sarek_Trait<"Internal">;
// The op names its types in attributes, which keep their signedness.
def Sarek_Generic : Sarek_Trait<"Generic">;
// The op works on tiles, and the block's threads must agree on all its inputs.
def Sarek_Tiled : Sarek_Trait<"Tiled">;

// The convergence classes, which docs/intrinsics.md explains. An op has at most
// one, together with `Sarek_Intrinsic`. An op without one is uniform.
def Sarek_Divergent : Sarek_Trait<"Divergent">;
def Sarek_WarpWide : Sarek_Trait<"WarpWide">;
def Sarek_BlockWide : Sarek_Trait<"BlockWide">;
// All threads of the warp, or the block, get one result from any operands.
def Sarek_SameInWarp : Sarek_Trait<"SameInWarp">;
def Sarek_SameInBlock : Sarek_Trait<"SameInBlock">;

// The methods' defaults read the traits above.
def Sarek_Intrinsic : Sarek_Interface<"Convergence"> {
  let methods = [
    InterfaceMethod<"The op's convergence class.",
        "::sarek::Convergence", "getConvergence", (ins), "", [{
      if (ConcreteOp::template hasTrait<trait::Divergent>())
        return Convergence::Divergent;
      bool waits = ConcreteOp::template hasTrait<trait::WarpWide>() ||
                   ConcreteOp::template hasTrait<trait::BlockWide>();
      return waits ? Convergence::Synchronizing : Convergence::Uniform;
    }]>,
    InterfaceMethod<"The threads that must reach the op together.",
        "::sarek::ThreadGroup", "getGroup", (ins), "", [{
      if ($_op.getConvergence() != Convergence::Synchronizing)
        return ThreadGroup::Thread;
      return ConcreteOp::template hasTrait<trait::WarpWide>()
                 ? ThreadGroup::Warp : ThreadGroup::Block;
    }]>,
    InterfaceMethod<"The threads that get one result from any operands.",
        "::sarek::ThreadGroup", "getAgreeingGroup", (ins), "", [{
      if (ConcreteOp::template hasTrait<trait::SameInBlock>())
        return ThreadGroup::Block;
      return ConcreteOp::template hasTrait<trait::SameInWarp>()
                 ? ThreadGroup::Warp : ThreadGroup::Thread;
    }]>];
}

// The op gives a place in the launch, or a size. For example, `thread_id` and
// `block_dim` both count threads (the unit) in a block (the whole).
def Sarek_IdInterface : Sarek_Interface<"Id"> {
  let methods = [
    InterfaceMethod<"What the op counts.", "::sarek::ThreadGroup", "getUnit">,
    InterfaceMethod<"Where it counts.", "::sarek::ThreadGroup", "getWhole">,
    InterfaceMethod<"Whether it gives a size, not a place.", "bool", "isSize">,
    InterfaceMethod<"The axis along which it counts. Warps have none.",
        "std::optional<::sarek::Axis>", "findAxis">];
}

// The op reads or writes one element of a buffer, or a tile that starts there.
def Sarek_Access : Sarek_Interface<"Access"> {
  let methods = [
    InterfaceMethod<"The buffer.", "::mlir::OpOperand &", "getBufferMutable">,
    InterfaceMethod<"An index for each axis of the buffer.",
        "::mlir::MutableOperandRange", "getIndicesMutable">,
    InterfaceMethod<"Whether the op reads the element.", "bool", "readsBuffer",
        (ins), "", "return $_op->getNumResults() != 0;">,
    InterfaceMethod<"Whether it writes the element.", "bool", "writesBuffer",
        (ins), "", "return $_op->getNumResults() == 0;">];
}

// The op's result is a new array of the kernel's own.
def Sarek_Array : Sarek_Interface<"Array">;

// Other threads' writes may become visible at the op, so no access to memory
// may move across it.
def Sarek_Ordering : Sarek_Interface<"Ordering">;

// The op combines a number from each of several threads.
def Sarek_Combining : Sarek_Interface<"Combining"> {
  let methods = [
    InterfaceMethod<"How it combines.", "::sarek::Combiner", "getCombiner">,
    InterfaceMethod<"Changes how it combines.", "void", "setCombiner",
        (ins "::sarek::Combiner":$combiner)>];
  let verify = "return ::sarek::verifyCombiner($_op);";
}

def Sarek_CostInterface : Sarek_Interface<"Cost"> {
  let methods = [InterfaceMethod<"The kind of work that the op is.",
      "::sarek::CostClass", "getCostClass">];
}

// Gives an op the `CostClass` of that name. An op without one is `Simple`.
class Sarek_Cost<string name> : TraitList<[Sarek_CostInterface,
    Sarek_Trait<"Cost<::sarek::CostClass::" # name # ">::Impl">]>;

// --sarek-desugar replaces the op by simpler ones, so no back end sees it.
def Sarek_Expandable : Sarek_Interface<"Expandable"> {
  let methods = [InterfaceMethod<[{
      Builds ops that do the same, and returns the new results. They may be any
      ops of a kernel but calls, exits, `sarek.loop` and multi-way branches.
      Type variables have been replaced by then.
    }], "::llvm::SmallVector<::mlir::Value, 4>", "expand",
    (ins "::sarek::Emitter &":$b)>];
}
defvar Sarek_Expands = DeclareOpInterfaceMethods<Sarek_Expandable>;

#endif // SAREK_INTERFACES_TD
