#include "analyzer/steps/recurrence.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/model/thresholds.h"
#include "analyzer/util/statistics.h"

namespace cudiff {

Recurrence recurrence_of(std::span<const Occasion> occasions, double total, int64_t steps) {
  if (occasions.empty() || total <= 0) return {};
  const auto count = double(occasions.size());
  double sum = 0;
  double size = 0;
  for (const Occasion& occasion : occasions) {
    sum += occasion.excess;
    size += std::abs(occasion.excess) / count;
  }
  Recurrence result{.occasions = std::ssize(occasions), .random = true};
  if (occasions.size() < 3) {
    result.error = float(size * std::sqrt(count) / total);
    return result;
  }

  // From one occasion to the next is a cycle. The ends of the run are one more, if they are too long for the
  // rhythm of the others.
  const auto spanned = double(occasions.back().step - occasions.front().step);
  const bool bunched = double(steps) - spanned > 3 * spanned / (count - 1);
  const double rate = bunched ? sum / double(steps) : (sum - occasions.back().excess) / spanned;
  double squares = 0;
  double largest = 0;
  for (size_t index = 0; index + 1 < occasions.size(); ++index) {
    squares +=
        squared(occasions[index].excess - rate * double(occasions[index + 1].step - occasions[index].step));
    largest = std::max(largest, std::abs(occasions[index].excess));
  }
  // A last cycle of unknown length can still show that it is unlike the others.
  const double last = occasions.back().excess;
  squares +=
      squared(bunched ? last - rate * (double(steps) - spanned) : std::max(std::abs(last) - largest, 0.0));
  const double scatter = squares / (count - 2);
  result.random = std::sqrt(scatter) > threshold::kMarkedly * size;
  result.error = float(std::sqrt(count * scatter + squared(size / 2)) / total);
  return result;
}

void CountSeries::extend(int64_t count, int64_t length) {
  if (length == 0) return;
  if (stretches_.empty() || stretches_.back().count != count) stretches_.push_back({count, 0});
  stretches_.back().length += length;
  steps_ += length;
}

void CountSeries::add(int64_t step, int64_t count) {
  extend(0, step - steps_);
  extend(count, 1);
}

Recurrence CountSeries::finish(int64_t steps) {
  extend(0, steps - steps_);
  if (stretches_.size() <= 1) return {};
  std::map<int64_t, int64_t> steps_with;
  double total = 0;
  double squares = 0;
  for (const auto& [count, length] : stretches_) {
    steps_with[count] += length;
    total += double(count) * double(length);
    squares += squared(double(count)) * double(length);
  }
  const auto [usual, usual_steps] =
      *std::ranges::max_element(steps_with, {}, [](const auto& each) { return each.second; });
  if (usual_steps * 4 < steps || (usual_steps == 1 && steps_with.size() > 2)) {
    // No count is usual. Each stretch is then one draw.
    const double variance = std::max(squares / double(steps) - squared(total / double(steps)), 0.0);
    const double error = std::sqrt(variance / double(stretches_.size() - 1)) * double(steps) / total;
    return {.occasions = std::ssize(stretches_), .error = float(error), .random = true};
  }

  std::vector<Occasion> occasions;
  int64_t step = 0;
  bool inside = false;
  for (const auto& [count, length] : stretches_) {
    if (count != usual && !inside) occasions.push_back({step});
    inside = count != usual;
    if (inside) occasions.back().excess += double(count - usual) * double(length);
    step += length;
  }
  return recurrence_of(occasions, total, steps);
}

}  // namespace cudiff
