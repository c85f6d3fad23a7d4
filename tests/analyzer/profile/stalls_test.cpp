// What single and recurring stalls of the host decide, in a SYNTHETIC job.
#include <gmock/gmock.h>

#include "analyzer/compare/evidence.h"
#include "analyzer/report/wording.h"
#include "analyzer/verdict/compare.h"
#include "tests/analyzer/profile/synthetic_job.h"

namespace cudiff::testing {
namespace {

using ::testing::AnyOf;

constexpr Nanoseconds kLongStall = 3'000'000 * kUs;

struct Stall {
  int step = -1;
  std::string before;  ///< A kernel.
};

/// Every fourth step admits a request, which takes the host `admission`.
cudiff::Run serving(int steps, const Stall& stall = {}, Nanoseconds admission = 1000 * kUs) {
  SyntheticJob job;
  repeat(steps, [&](int step) {
    const auto launch = [&](const std::string& kernel, Nanoseconds host, Nanoseconds duration) {
      job.pause(host + (step == stall.step && kernel == stall.before ? kLongStall : 0));
      job.kernel(kernel, duration);
    };
    job.upload();
    launch("decode", 0, 500 * kUs);
    job.read_loss();
    launch("log", 100 * kUs, 20 * kUs);
    if (step % 4 == 0) launch("admit", admission, 20 * kUs);
  });
  return {"serving", {job.profile()}};
}

std::string verdict_of(const std::vector<cudiff::Run>& base, const std::vector<cudiff::Run>& candidate) {
  return std::string(verdict_name(compare(base, candidate).verdict));
}

TEST(Stalls, OneConfirmsNothingWhereverItFalls) {
  for (const int steps : {60, 400}) {  // Below and above the number that is sampled.
    const cudiff::Run steady = serving(steps);
    for (const char* kernel : {"decode", "log", "admit"}) {
      for (int step = 20; step < 60; step += 4) {
        SCOPED_TRACE(::testing::Message() << "before " << kernel << " in step " << step << " of " << steps);
        const cudiff::Run stalled = serving(steps, {step, kernel});
        EXPECT_THAT(verdict_of({steady}, {stalled}), AnyOf("unchanged", "inconclusive"));
        EXPECT_THAT(verdict_of({stalled}, {steady}), AnyOf("unchanged", "inconclusive"));
      }
    }
  }
}

TEST(Stalls, OneInEachOfThreeRunsIsARegression) {
  const std::vector steady(3, serving(60));
  EXPECT_EQ(verdict_of(steady, std::vector(3, serving(60, {20, "log"}))), "regression");
}

TEST(Stalls, ASlowerHostIsFoundAtASiteThatMostStepsSkip) {
  const Comparison slower = compare(std::vector{serving(400)}, std::vector{serving(400, {}, 5000 * kUs)});
  ASSERT_EQ(verdict_name(slower.verdict), "regression");
  EXPECT_NEAR(slower.findings.at(0).delta_ns_per_step.value_or(0), 1000 * kUs, 100 * kUs);
}

TEST(Stalls, SitesThatMostStepsSkipStillShowTheHostsSpeed) {
  const auto runs = Both<Nanoseconds>{40 * kUs, 60 * kUs}.map([](Nanoseconds host) {
    SyntheticJob job;
    repeat(200, [&](int step) {
      job.upload();
      job.kernel("decode", 500 * kUs);
      job.read_loss();
      if (step % 4 != 0) return;
      for (const char* kernel : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
        job.pause(host);
        job.kernel(kernel);
      }
    });
    return std::vector{cudiff::Run{"serving", {job.profile({"decode"})}}};
  });
  const analysis::Subjects subjects({runs.base, runs.candidate}, {{0}, {0}});
  const CompareOptions options;
  const Both<analysis::Sample> slowness = analysis::Evidence(subjects, options, 1).host.slowness;
  EXPECT_NEAR(slowness.candidate.mean() / slowness.base.mean(), 1.5, 0.01);
}

TEST(Stalls, KeepTheirShareAndLengthWhetherSampledOrNot) {
  constexpr int kSteps = 1000;
  for (int first = 0; first < 250; first += 10) {
    Sampler gaps(32);
    repeat(kSteps, [&](int step) { gaps.add(step % 250 == first ? kLongStall : (100 + step % 7) * kUs); });
    const Spread spread = gaps.spread(kSteps);
    EXPECT_NEAR(spread.outlier_share * kSteps, 4, 0.01) << first;
    EXPECT_NEAR(spread.outlier_mean, kLongStall, 1000 * kUs) << first;
  }
}

}  // namespace
}  // namespace cudiff::testing
