// Declares a pass's statistic as a `sarek::Statistic`.

#ifndef SAREK_DIALECT_STATISTIC_TD
#define SAREK_DIALECT_STATISTIC_TD

include "mlir/Pass/PassBase.td"

// TableGen always writes `::mlir::Pass::Statistic` before the member's name.
// That declaration is ended as an unused pointer, and the real one follows.
class Sarek_Statistic<string member, string name, string description>
    : Statistic<"*" # member # "Unused = nullptr; ::sarek::Statistic " # member,
                name, description>;

#endif // SAREK_DIALECT_STATISTIC_TD
