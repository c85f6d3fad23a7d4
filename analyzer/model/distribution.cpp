#include "analyzer/model/distribution.h"

#include <algorithm>
#include <cmath>

namespace cudiff {
namespace {

/// The least value at which the parts' joint distribution reaches `share`.
Nanoseconds joint_quantile(std::span<const Distribution> parts, const Distribution& all, double share) {
  Nanoseconds low = *all.min;
  Nanoseconds high = *all.max;
  while (low < high) {
    const Nanoseconds middle = low + (high - low) / 2;
    double below = 0;
    for (const Distribution& part : parts)
      below += double(part.count) * part.share_below(double(middle)).value_or(0);
    if (below < share * double(all.count)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

void Sampler::keep(Nanoseconds value) {
  const uint64_t chance = scramble(uint64_t(count_));
  if (sample_.size() < capacity_) {
    sample_.push_back(float(value));
  } else {
    sample_[(chance >> 32) % capacity_] = float(value);
  }
  // The n-th value belongs in the sample with probability capacity / n, so the wait for the next is
  // geometric.
  const double share = double(capacity_) / double(count_ + 1);
  const double uniform = double(uint32_t(chance) | 1U) / 0x1p32;
  next_kept_ = count_ + 1 + (share >= 1 ? 0 : int64_t(std::log(uniform) / std::log1p(-share)));
}

Distribution Sampler::distribution() const {
  Distribution result;
  result.count = count_;
  result.total = total_;
  if (count_ == 0) return result;

  std::vector<float> sorted = sample_;
  std::ranges::sort(sorted);
  for (const double level : kQuantileLevels) {
    const double position = level * double(sorted.size() - 1);
    const auto below = size_t(position);
    const double value =
        std::lerp(double(sorted[below]), double(sorted[std::min(below + 1, sorted.size() - 1)]),
                  position - double(below));
    result.quantiles.push_back(std::clamp<Nanoseconds>(std::llround(value), min_, max_));
  }
  result.min = result.quantiles.front() = min_;
  result.max = result.quantiles.back() = max_;
  result.median = result.quantiles[kQuantileLevels.size() / 2];
  const double scatter = std::max(0.0, squares_ - result.mean() * double(total_));
  result.deviation = count_ > 1 ? std::llround(std::sqrt(scatter / double(count_ - 1))) : 0;
  return result;
}

Spread Sampler::spread(int64_t steps) const {
  if (count_ == 0 || steps <= 0) return {};
  std::vector<double> values(sample_.begin(), sample_.end());
  const double present = std::clamp(double(count_) / double(steps), 1.0 / 64, 1.0);
  values.resize(size_t(std::lround(double(values.size()) / present)), 0.0);

  const double median = median_of(values);
  std::vector<double> distances;
  distances.reserve(values.size());
  for (const double value : values) distances.push_back(std::abs(value - median));
  const double deviation = kMadToDeviation * median_of(std::move(distances));

  const double mean = double(total_) / double(steps);
  Spread result{.mean = float(mean), .median = float(median), .deviation = float(deviation)};
  // The floors keep the rounding of a very even time from making outliers.
  const double least_excess = std::max({5 * deviation, 0.25 * median, 2000.0});
  const double most_excess = double(max_) - median;
  if (most_excess <= least_excess) return result;

  // A sample misses a rare stall or overrates it. So the outliers get the share and size that account for
  // what the other steps leave of the exact sum and sum of squares.
  double excess = mean - median;
  double squares = squares_ / double(steps) - median * (2 * mean - median);
  for (const double value : values) {
    if (value - median > least_excess) continue;
    excess -= (value - median) / double(values.size());
    squares -= squared(value - median) / double(values.size());
  }
  const double size = excess > 0 ? std::clamp(squares / excess, least_excess, most_excess) : most_excess;
  result.outlier_share = float(std::clamp(excess / size, 1 / double(steps), 1.0));
  result.outlier_mean = float(median + size);
  return result;
}

Distribution merge(std::span<const Distribution> parts) {
  std::vector<Distribution> filled;
  std::ranges::copy_if(parts, std::back_inserter(filled), [](const auto& part) { return part.count > 0; });
  if (filled.size() <= 1) return filled.empty() ? Distribution{} : filled.front();

  Distribution all{.min = filled.front().min, .max = filled.front().max};
  bool has_quantiles = true;
  bool has_deviation = true;
  for (const Distribution& part : filled) {
    all.count = saturating_sum(all.count, part.count);
    all.total = saturating_sum(all.total, part.total);
    all.min = all.min && part.min ? std::min(all.min, part.min) : std::nullopt;
    all.max = all.max && part.max ? std::max(all.max, part.max) : std::nullopt;
    has_quantiles &= !part.quantiles.empty();
    has_deviation &= part.deviation.has_value();
  }
  if (has_deviation) {
    double scatter = 0;
    for (const Distribution& part : filled) {
      scatter += double(part.count - 1) * std::pow(double(*part.deviation), 2) +
                 double(part.count) * std::pow(part.mean() - all.mean(), 2);
    }
    all.deviation = std::llround(std::sqrt(scatter / double(all.count - 1)));
  }
  if (has_quantiles && all.min && all.max) {
    for (const double level : kQuantileLevels) all.quantiles.push_back(joint_quantile(filled, all, level));
    all.median = all.quantiles[kQuantileLevels.size() / 2];
  }
  return all;
}

std::optional<double> Distribution::quantile(double share) const {
  if (quantiles.size() != kQuantileLevels.size()) {
    return share == 0.5 && median ? std::optional(double(*median)) : std::nullopt;
  }
  size_t above = 1;
  while (above + 1 < quantiles.size() && kQuantileLevels[above] < share) ++above;
  const double part =
      (share - kQuantileLevels[above - 1]) / (kQuantileLevels[above] - kQuantileLevels[above - 1]);
  return std::lerp(double(quantiles[above - 1]), double(quantiles[above]), std::clamp(part, 0.0, 1.0));
}

std::optional<double> Distribution::share_below(double duration) const {
  if (quantiles.size() != kQuantileLevels.size()) return std::nullopt;
  size_t above = 0;
  while (above < quantiles.size() && double(quantiles[above]) <= duration) ++above;
  if (above == 0) return 0.0;
  if (above == quantiles.size()) return 1.0;
  const double low = double(quantiles[above - 1]);
  return std::lerp(kQuantileLevels[above - 1], kQuantileLevels[above],
                   (duration - low) / (double(quantiles[above]) - low));
}

}  // namespace cudiff
