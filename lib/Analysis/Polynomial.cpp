// The algebra of polynomials, and their text.

#include "sarek/Analysis/Polynomial.h"

#include <map>
#include <set>

namespace sarek {

void Polynomial::add(const Monomial &monomial, uint64_t coefficient) {
  if (coefficient == 0)
    return;
  auto *term =
      std::ranges::lower_bound(terms, monomial, std::less<>(), &Term::first);
  if (term == terms.end() || term->first != monomial)
    term = terms.insert(term, {monomial, 0});
  term->second = static_cast<int64_t>(term->second + coefficient);
  if (term->second == 0)
    terms.erase(term);
}

Polynomial &Polynomial::add(const Polynomial &other, int64_t factor) {
  for (const auto &[monomial, coefficient] : other.terms)
    add(monomial, static_cast<uint64_t>(coefficient) * factor);
  return *this;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (const auto &[left, a] : terms) {
    for (const auto &[right, b] : other.terms) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product.add(both, static_cast<uint64_t>(a) * b);
    }
  }
  return product;
}

Polynomial &Polynomial::wrap(unsigned bits) {
  for (Term &term : terms)
    term.second = llvm::SignExtend64(term.second, bits);
  llvm::erase_if(terms, [](const Term &term) { return term.second == 0; });
  return *this;
}

Polynomial
Polynomial::substitute(function_ref<Polynomial(Atom)> replace) const {
  Polynomial result;
  for (const auto &[monomial, coefficient] : terms) {
    Polynomial product(coefficient);
    for (Atom atom : monomial)
      product = product * replace(atom);
    result.add(product, 1);
  }
  return result;
}

int64_t Polynomial::getOffset() const {
  return !terms.empty() && terms[0].first.empty() ? terms[0].second : 0;
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty() || terms.back().first.empty())
    return getOffset();
  return std::nullopt;
}

std::optional<Atom> Polynomial::getAtom() const {
  if (terms.size() == 1 && terms[0].first.size() == 1 && terms[0].second == 1)
    return terms[0].first.front();
  return std::nullopt;
}

bool Polynomial::has(Atom::Kind kind) const {
  return llvm::any_of(terms, [&](const Term &term) {
    return llvm::any_of(term.first,
                        [&](const Atom &atom) { return atom.kind == kind; });
  });
}

Polynomial Polynomial::getCoefficient(Atom atom) const {
  Polynomial result;
  for (auto [rest, coefficient] : terms) {
    if (auto *found = llvm::find(rest, atom); found != rest.end()) {
      rest.erase(found);
      result.add(rest, coefficient);
    }
  }
  return result;
}

SmallVector<Atom, 3> Polynomial::getVariables() const {
  SmallVector<Atom, 3> variables;
  for (const Term &term : terms)
    for (const Atom &atom : term.first)
      if (atom.kind != Atom::Parameter && !llvm::is_contained(variables, atom))
        variables.push_back(atom);
  return variables;
}

unsigned Polynomial::countLowZeros() const {
  uint64_t bits = 0;
  for (const Term &term : terms)
    bits |= term.second;
  return std::countr_zero(bits);
}

std::string Polynomial::str(function_ref<std::string(Atom)> name) const {
  // Sorting by kind and name gives the same text on every run.
  using Factors = std::multiset<std::pair<Atom::Kind, std::string>>;
  std::multimap<std::pair<bool, Factors>, int64_t> sorted;
  for (const auto &[monomial, coefficient] : terms) {
    static constexpr std::array kIds{"global_id.", "block_id.", "thread_id."};
    Factors factors;
    for (Atom atom : monomial)
      factors.emplace(atom.kind,
                      atom.value
                          ? name(atom)
                          : kIds[atom.kind] + std::string(1, "xyz"[atom.axis]));
    sorted.emplace(std::pair(monomial.empty(), factors), coefficient);
  }
  std::string text;
  for (const auto &[key, coefficient] : sorted) {
    if (!text.empty())
      text += coefficient < 0 ? " - " : " + ";
    else if (coefficient < 0)
      text += "-";
    SmallVector<std::string> factors(llvm::make_second_range(key.second));
    if (uint64_t size = llvm::AbsoluteValue(coefficient);
        size != 1 || key.first)
      factors.insert(factors.begin(), std::to_string(size));
    text += llvm::join(factors, " * ");
  }
  return text.empty() ? "0" : text;
}

} // namespace sarek
