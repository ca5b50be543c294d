// Enumerations and attributes.

#ifndef SAREK_ATTRIBUTES_TD
#define SAREK_ATTRIBUTES_TD

include "mlir/IR/EnumAttr.td"
include "sarek/Dialect/Base.td"

// Each case is a pair of C++ name and keyword.
class Sarek_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
          !foreach(i, !range(cases),
                   I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::sarek";
}

def Sarek_Axis : Sarek_Enum<"Axis", "axis", [["X", "x"], ["Y", "y"], ["Z", "z"]]>;

def Sarek_Scope : Sarek_Enum<"Scope", "scope",
    [["Block", "block"], ["Device", "device"]]>;

def Sarek_AtomicKind : Sarek_Enum<"AtomicKind", "atomic operation", [
  ["Add", "add"], ["Sub", "sub"], ["Min", "min"], ["Max", "max"],
  ["UMin", "umin"], ["UMax", "umax"], ["And", "and"], ["Or", "or"],
  ["Xor", "xor"], ["Exch", "exch"], ["Cas", "cas"], ["Load", "load"],
  ["Store", "store"]]>;

def Sarek_Combiner : Sarek_Enum<"Combiner", "combining operation", [
  ["Add", "add"], ["Mul", "mul"], ["Min", "min"], ["Max", "max"],
  ["UMin", "umin"], ["UMax", "umax"], ["And", "and"], ["Or", "or"],
  ["Xor", "xor"]]>;

def Sarek_ShuffleMode : Sarek_Enum<"ShuffleMode", "shuffle mode",
    [["Index", "idx"], ["Up", "up"], ["Down", "down"], ["Xor", "xor"]]>;

def Sarek_VoteKind : Sarek_Enum<"VoteKind", "vote",
    [["Any", "any"], ["All", "all"]]>;

def Sarek_BinaryKind : Sarek_Enum<"BinaryKind", "binary operation", [
  ["Add", "add"], ["Sub", "sub"], ["Mul", "mul"], ["Div", "div"],
  ["Rem", "rem"], ["Min", "min"], ["Max", "max"], ["Pow", "pow"],
  ["And", "and"], ["Or", "or"], ["Xor", "xor"], ["Shl", "shl"], ["Shr", "shr"],
  ["MulHi", "mul_hi"]]>;

def Sarek_UnaryKind : Sarek_Enum<"UnaryKind", "unary operation", [
  ["Neg", "neg"], ["Abs", "abs"], ["Not", "not"], ["Popcount", "popcount"],
  ["Clz", "clz"], ["Ctz", "ctz"]]>;

def Sarek_Relation : Sarek_Enum<"Relation", "comparison", [
  ["Eq", "eq"], ["Ne", "ne"], ["Lt", "lt"], ["Le", "le"], ["Gt", "gt"],
  ["Ge", "ge"]]>;

def Sarek_MathFunction : Sarek_Enum<"MathFunction", "math function", [
  ["Sin", "sin"], ["Cos", "cos"], ["Tan", "tan"], ["Asin", "asin"],
  ["Acos", "acos"], ["Atan", "atan"], ["Atan2", "atan2"], ["Sinh", "sinh"],
  ["Cosh", "cosh"], ["Tanh", "tanh"], ["Sqrt", "sqrt"], ["Rsqrt", "rsqrt"],
  ["Cbrt", "cbrt"], ["Exp", "exp"], ["Exp2", "exp2"], ["Exp10", "exp10"],
  ["Expm1", "expm1"], ["Log", "log"], ["Log2", "log2"], ["Log10", "log10"],
  ["Log1p", "log1p"], ["Pow", "pow"], ["Hypot", "hypot"], ["Erf", "erf"],
  ["Floor", "floor"], ["Ceil", "ceil"], ["Trunc", "trunc"], ["Round", "round"],
  ["Rint", "rint"], ["Abs", "abs"], ["Fmin", "fmin"], ["Fmax", "fmax"],
  ["Fma", "fma"], ["Fmod", "fmod"], ["Copysign", "copysign"],
  ["Ldexp", "ldexp"], ["Frexp", "frexp"], ["Asinh", "asinh"],
  ["Acosh", "acosh"], ["Atanh", "atanh"], ["Erfc", "erfc"], ["Gamma", "gamma"],
  ["Lgamma", "lgamma"], ["Remainder", "remainder"],
  ["Nextafter", "nextafter"]]>;

def Sarek_Approximation : Sarek_Enum<"Approximation", "approximate instruction", [
  ["Exp2", "exp2"], ["Log2", "log2"], ["Rsqrt", "rsqrt"], ["Rcp", "rcp"],
  ["Sqrt", "sqrt"], ["Sin", "sin"], ["Cos", "cos"]]>;

def Sarek_Constraint : Sarek_Enum<"Constraint", "type constraint", [
  ["Any", "any"], ["Number", "number"], ["Integer", "integer"],
  ["Float", "float"]]>;

def Sarek_Convergence : Sarek_Enum<"Convergence", "convergence class", [
  ["Uniform", "uniform"], ["Synchronizing", "synchronizing"],
  ["Divergent", "divergent"]]>;

def Sarek_FaultKind : Sarek_Enum<"FaultKind", "fault", [
  ["Assertion", "assertion"], ["Bounds", "bounds"], ["Division", "division"],
  ["Depth", "depth"]]>;

def Sarek_SlotKind : Sarek_Enum<"SlotKind", "slot kind", [
  ["Scalar", "scalar"], ["Data", "data"], ["Size", "size"],
  ["Stride", "stride"], ["GridSize", "grid_size"], ["GridBase", "grid_base"],
  ["Log", "log"], ["KernelId", "kernel_id"], ["Computed", "computed"]]>;

def Sarek_SlotAttr : AttrDef<Sarek_Dialect, "Slot"> {
  let mnemonic = "slot";
  let summary = "what the host passes in an argument of a kernel in core form";
  let description = [{
    `parameter` counts the parameters of the kernel as it was written. `detail`
    is the axis of a size or stride, or the byte offset of a scalar within an
    aggregate. The kinds `grid_size` and `grid_base` (with an axis), `log` and
    `kernel_id` belong to no parameter: the runtime fills them in. It also fills
    in `computed`, a value that the host works out before each launch; there,
    `detail` is the register of the launch's prologue that holds the value.

    ```mlir
    %rows: i64 {sarek.slot = #sarek.slot<size, 0, 1>}
    ```
  }];
  let parameters = (ins EnumParameter<Sarek_SlotKind>:$kind,
                        "unsigned":$parameter, "unsigned":$detail);
  let assemblyFormat = "`<` $kind `,` $parameter `,` $detail `>`";
}

def Sarek_TypeParamAttr : AttrDef<Sarek_Dialect, "TypeParam"> {
  let mnemonic = "type_param";
  let summary = "a type parameter of a function, with its constraint";
  let parameters = (ins "::mlir::StringAttr":$name,
                        EnumParameter<Sarek_Constraint>:$constraint);
  let assemblyFormat = "`<` $name `,` $constraint `>`";
}

def Sarek_TypeParams
    : TypedArrayAttrBase<Sarek_TypeParamAttr, "type parameters">;

#endif // SAREK_ATTRIBUTES_TD
