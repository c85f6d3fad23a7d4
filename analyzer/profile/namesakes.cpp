#include "analyzer/profile/namesakes.h"

#include <fmt/format.h>

#include <map>

#include "analyzer/profile/name_text.h"

namespace cudiff {
namespace {

using NameWords = std::vector<std::string_view>;

/// More words than this would be no easier to read than the full name.
constexpr size_t kMostWords = 2;
constexpr size_t kLongestWord = 32;

/// A name that `other` lacks says more than a number does. Empty if `own` has nothing to show.
std::string_view first_difference(const NameWords& own, const NameWords& other) {
  const auto lacked = std::ranges::find_if(own, [&](std::string_view word) {
    return !name_text::is_number(word) && std::ranges::find(other, word) == other.end();
  });
  if (lacked != own.end()) return *lacked;
  const auto differing = std::ranges::mismatch(own, other).in1;
  return differing == own.end() ? "" : *differing;
}

void tell_apart(const std::vector<Operation*>& namesakes) {
  // Each is set against the costliest few, so that thousands of instantiations take no quadratic time.
  constexpr size_t kMostRivals = 8;
  std::vector<NameWords> names;
  names.reserve(namesakes.size());
  for (const Operation* each : namesakes)
    names.push_back(name_text::pieces(each->key, name_text::is_word_char));
  std::map<std::string, int> uses;
  for (size_t own = 0; own < names.size(); ++own) {
    NameWords shown;
    for (size_t rival = 0; rival < std::min(names.size(), kMostRivals) && shown.size() < kMostWords;
         ++rival) {
      const std::string_view word = first_difference(names[own], names[rival]).substr(0, kLongestWord);
      if (!word.empty() && std::ranges::find(shown, word) == shown.end()) shown.push_back(word);
    }
    std::string mark = fmt::format("{}", fmt::join(shown, " "));
    if (const int number = ++uses[mark]; number > 1)
      mark += fmt::format("{}#{}", mark.empty() ? "" : " ", number);
    if (!mark.empty()) namesakes[own]->label += " {" + mark + "}";
  }
}

}  // namespace

void tell_namesakes_apart(Profile& profile) {
  std::map<std::string, std::vector<Operation*>> by_label;
  for (Operation& operation : profile.operations) {
    if (operation.kind == OperationKind::kernel && operation.steady.count > 0)
      by_label[operation.label].push_back(&operation);
  }
  for (const auto& [label, namesakes] : by_label) {
    if (namesakes.size() > 1) tell_apart(namesakes);
  }
}

}  // namespace cudiff
