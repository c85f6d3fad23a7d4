// Error rates on SYNTHETIC runs whose true change is known. docs/method.md quotes what this prints.
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <random>

#include "analyzer/model/thresholds.h"
#include "tests/analyzer/compare/comparing.h"
#include "tests/analyzer/compare/edited_run.h"

namespace cudiff::testing {
namespace {

/// Factors on a job that launches 6 kernels of 100 us, waits for them, and spends about 400 us on the host.
struct Injected {
  double kernels = 1;
  double host = 1;
  double stall = 0;  ///< Nanoseconds at one launch site.
};

/// Runs drift by 15% on the host and by `gpu_drift` on the GPU. Each launch site on the host has its own
/// drift of 10%. Within a run the host's speed wanders by 10% and the GPU's by 1%, with a correlation of 0.8
/// from step to step.
class Simulation {
 public:
  static constexpr int kKernels = 6;

  explicit Simulation(uint64_t seed, double gpu_drift = 0.004) : random_(seed), gpu_drift_(gpu_drift) {}

  std::vector<Run> side(int runs, const Injected& change) {
    std::vector<Run> result;
    result.reserve(runs);
    for (int run = 0; run < runs; ++run) result.push_back(simulate(change));
    return result;
  }

 private:
  /// By Box and Muller, because std::normal_distribution differs between libraries.
  double normal() {
    const auto uniform = [&] { return (double(random_() >> 11) + 0.5) / double(uint64_t{1} << 53); };
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }
  static double factor(double deviation, double draw) {
    return std::exp(deviation * draw - deviation * deviation / 2);
  }

  Run simulate(const Injected& change) {
    constexpr double kCorrelation = 0.8;
    const double host_drift = change.host * factor(0.15, normal());
    const double gpu_drift = change.kernels * factor(gpu_drift_, normal());
    std::array<double, kKernels> place_drift{};
    for (double& drift : place_drift) drift = factor(0.1, normal());
    double host_wander = normal();
    double gpu_wander = normal();
    EditedRun run;
    for (int step = 0; step < 20; ++step) {
      for (double* wander : {&host_wander, &gpu_wander}) {
        *wander = kCorrelation * *wander + std::sqrt(1 - kCorrelation * kCorrelation) * normal();
      }
      const double host = host_drift * factor(0.1, host_wander);
      std::vector<Call>& calls = run.steps.emplace_back();
      for (int kernel = 0; kernel < kKernels; ++kernel) {
        Call& call = calls.emplace_back(launch_of(std::string("layer_") + char('a' + kernel),
                                                  100 * kUs * gpu_drift * factor(0.01, gpu_wander)));
        call.pause = (kernel == 0 ? 400 * kUs : call.pause) * host * place_drift[kernel] +
                     (kernel == 0 ? change.stall : 0);
        call.duration *= host;
      }
      calls.push_back({"cudaStreamSynchronize"});
    }
    return run.run();
  }

  std::mt19937_64 random_;
  double gpu_drift_;
};

struct Rates {
  double step_covered = 0;
  double gpu_covered = 0;
  std::array<double, 4> verdicts{};

  double of(Verdict verdict) const { return verdicts[size_t(verdict)]; }
};

/// Trials draw their runs from these, which is much quicker than making new ones for each.
const std::vector<Run>& unchanged_pool() {
  static const std::vector<Run> pool = Simulation(1).side(1000, {});
  return pool;
}

Rates measure_rates(int runs, const Injected& change, const std::vector<Run>& candidates, int trials,
                    const std::vector<Run>& bases = unchanged_pool()) {
  const double true_step =
      (600 * change.kernels + 406 * change.host + change.stall / kUs + 10.5) / (600 + 406 + 10.5) - 1;
  const auto covers = [](const Change& figure, double truth) {
    const Bounds bounds = figure.relative_interval().value();
    return bounds.low <= truth && truth <= bounds.high;
  };
  std::mt19937_64 random(runs);
  const auto draw = [&](const std::vector<Run>& pool) {
    return std::span(pool).subspan(random() % (pool.size() - runs), runs);
  };
  Rates rates;
  for (int trial = 0; trial < trials; ++trial) {
    const std::span<const Run> base = draw(bases);
    const Comparison comparison = compare(base, draw(candidates));
    rates.step_covered += covers(*comparison.step, true_step) / double(trials);
    rates.gpu_covered += covers(*comparison.gpu_time, change.kernels - 1) / double(trials);
    rates.verdicts[size_t(comparison.verdict)] += 1.0 / trials;
  }
  fmt::print(
      "{:2} runs, kernels x{:.2f}, host x{:.2f}, stall {:4.0f} us: covered step {:.3f} GPU {:.3f}; "
      "regression {:.3f} improvement {:.3f} inconclusive {:.3f}\n",
      runs, change.kernels, change.host, change.stall / kUs, rates.step_covered, rates.gpu_covered,
      rates.of(Verdict::regression), rates.of(Verdict::improvement), rates.of(Verdict::inconclusive));
  return rates;
}

TEST(Simulation, IntervalsCoverAbout95PercentAndFalseAlarmsAreRare) {
  const auto candidates = Simulation(2).side(1000, {});
  for (const int runs : {1, 2, 3, 5, 10}) {
    const Rates rates = measure_rates(runs, {}, candidates, 1000);
    EXPECT_GE(rates.step_covered, 0.93) << runs;
    EXPECT_GE(rates.gpu_covered, 0.93) << runs;
    // Below 3 runs per side the noise is assumed, and on the safe side.
    EXPECT_LE(rates.step_covered, runs >= 3 ? 0.975 : 1.001) << runs;
    EXPECT_LE(rates.of(Verdict::regression) + rates.of(Verdict::improvement), 0.02) << runs;
    EXPECT_GE(rates.of(Verdict::unchanged), 0.85) << runs;
  }
}

TEST(Simulation, AGpuTwiceAsNoisyAsAssumedNarrowsCoverageButRaisesFewFalseAlarms) {
  const auto bases = Simulation(5, 2 * noise::kAllKernels).side(500, {});
  const auto candidates = Simulation(6, 2 * noise::kAllKernels).side(500, {});
  for (const int runs : {1, 3, 5}) {
    const Rates rates = measure_rates(runs, {}, candidates, 500, bases);
    EXPECT_GE(rates.gpu_covered, 0.75) << runs;
    EXPECT_LE(rates.of(Verdict::regression) + rates.of(Verdict::improvement), runs == 1 ? 0.1 : 0.04) << runs;
  }
}

TEST(Simulation, IntervalsCoverARealChange) {
  const Injected change{.kernels = 1.1, .host = 1.3};
  const Rates rates = measure_rates(5, change, Simulation(3).side(1000, change), 1000);
  EXPECT_NEAR(rates.step_covered, 0.95, 0.025);
  EXPECT_GE(rates.gpu_covered, 0.93);
}

TEST(Simulation, ChangesAreDetected) {
  struct Case {
    Injected change;
    std::map<int, double> least;  ///< By the runs per side.
  };
  for (const Case& each : {Case{{.kernels = 1.05}, {{1, 0.5}, {3, 0.95}, {5, 0.95}}},
                           Case{{.kernels = 1.1}, {{1, 0.95}, {3, 0.95}, {5, 0.95}}},
                           Case{{.stall = 400 * kUs}, {{1, 0.01}, {3, 0.5}, {5, 0.8}}},
                           Case{{.stall = 2000 * kUs}, {{1, 0.9}, {3, 0.95}, {5, 0.95}}},
                           Case{{.host = 2}, {{1, 0}, {3, 0.2}, {5, 0.8}}}}) {
    const auto candidates = Simulation(4).side(200, each.change);
    for (const auto& [runs, least] : each.least) {
      const Rates rates = measure_rates(runs, each.change, candidates, 300);
      EXPECT_GE(rates.of(Verdict::regression), least);
      EXPECT_EQ(rates.of(Verdict::improvement), 0);
    }
  }
}

}  // namespace
}  // namespace cudiff::testing
