// The results on one device, as a table and as JSON.

#ifndef SAREK_BENCH_REPORT_H
#define SAREK_BENCH_REPORT_H

#include "Match.h"

#include <nlohmann/json_fwd.hpp>

namespace sarek::bench {

/// The faster peer's time over Sarek's. The row must have no problem.
double getSpeedup(const Row &row);

void printTable(const Match &match, std::span<const Row> rows, Limits limits);

nlohmann::ordered_json toJson(const Match &match, std::span<const Row> rows,
                              Limits limits);

/// These take a row of `playRecursion`.
void printRecursion(const Row &row);
nlohmann::ordered_json recursionToJson(const Row &row);

} // namespace sarek::bench

#endif // SAREK_BENCH_REPORT_H
