// Changes that touch only some steps of a run, on an EDITED real recording (see edited_run.h).
#include "analyzer/verdict/summary.h"
#include "tests/analyzer/compare/comparing.h"
#include "tests/analyzer/compare/edited_run.h"

namespace cudiff::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

EditedRun mlp_of(size_t steps) {
  EditedRun run = EditedRun::mlp().repeat(int(steps));
  run.steps.resize(steps);
  return run;
}

/// Three runs, with a pass of `time` after every `period` steps.
std::vector<Run> evaluating(size_t steps, size_t period, double time) {
  std::vector<Run> runs;
  for (const double drift : {0.97, 1.0, 1.04}) {
    EditedRun run = mlp_of(steps);
    for (size_t step = period - 1; step < steps; step += period) {
      run.steps[step].insert(run.steps[step].end(),
                             {launch_of("evaluate", time * drift), {"cudaStreamSynchronize"}});
    }
    runs.push_back(run.run());
  }
  return runs;
}

TEST(PeriodicWork, FailsAComparisonWhenItIsNew) {
  const std::vector<cudiff::Run> plain(3, mlp_of(70).run());
  const Comparison comparison = checked_comparison(plain, evaluating(70, 20, 60'000 * kUs));
  EXPECT_NEAR(comparison.step->delta(), 60'000 * kUs / 20, 500 * kUs);
  EXPECT_EQ(comparison.verdict, Verdict::regression) << text_of(comparison);
  EXPECT_EQ(comparison.findings.at(0).cause, Cause::extra_gpu_work);
  EXPECT_EQ(comparison.findings.at(0).operation, "evaluate");
  EXPECT_EQ(checked_comparison(evaluating(70, 20, 60'000 * kUs), plain).verdict, Verdict::improvement);
  EXPECT_EQ(
      checked_comparison(plain, evaluating(70, 20, 60'000 * kUs), {.ignored_operations = {"eval*"}}).verdict,
      Verdict::unchanged);
}

TEST(PeriodicWork, FailsAComparisonWhenItIsSlower) {
  const Comparison comparison =
      checked_comparison(evaluating(70, 20, 30'000 * kUs), evaluating(70, 20, 90'000 * kUs));
  EXPECT_EQ(comparison.verdict, Verdict::regression) << text_of(comparison);
  EXPECT_EQ(comparison.findings.at(0).cause, Cause::kernel_slower);
}

TEST(PeriodicWork, IsUnchangedWhateverTheLengthOfTheRuns) {
  const std::vector<cudiff::Run> longest = evaluating(130, 20, 60'000 * kUs);
  for (const size_t steps : {15, 25, 39, 45, 70}) {
    const Comparison comparison = checked_comparison(evaluating(steps, 20, 60'000 * kUs), longest);
    EXPECT_EQ(comparison.verdict, Verdict::unchanged) << steps << text_of(comparison);
  }
}

TEST(PeriodicWork, AFewMoreOccasionsMayBeChance) {
  EXPECT_NE(checked_comparison({evaluating(70, 50, 60'000 * kUs)[1]}, {evaluating(70, 13, 60'000 * kUs)[1]})
                .verdict,
            Verdict::regression);
}

TEST(PeriodicWork, IsNotedInASummary) {
  EXPECT_THAT(sentences_of(summarize(evaluating(70, 20, 60'000 * kUs)[1]).caveats.warnings),
              Contains(HasSubstr("on 3 occasions")));
}

TEST(StepTimes, ALongerWarmUpIsNoRegression) {
  EditedRun warming = mlp_of(60);
  for (size_t step = 0; step < 12; ++step) {
    for (Call& call : warming.steps[step]) call.gpu_time *= 1.9;
  }
  EXPECT_EQ(checked_comparison({mlp_of(60).run()}, {warming.run()}).verdict, Verdict::unchanged);
}

TEST(StepTimes, StepsThatGrowAreSaidTo) {
  EditedRun growing = mlp_of(60);
  for (size_t step = 0; step < 60; ++step) {
    for (Call& call : growing.steps[step]) call.gpu_time *= 1 + double(step) / 60;
  }
  const Comparison comparison = checked_comparison({mlp_of(60).run()}, {growing.run()});
  EXPECT_THAT(sentences_of(comparison.caveats.limits),
              Contains(::testing::StartsWith("Candidate: Its steps go from")));
  EXPECT_THAT(sentences_of(comparison.caveats.limits), ::testing::Not(Contains(HasSubstr("Base:"))));
}

TEST(StepTimes, JitterDoesNotPassForMoreOfOneLongStall) {
  EditedRun stalled = mlp_of(61);
  for (size_t step = 5; step < 61; step += 9) stalled.steps[step].front().pause += 400 * kUs;
  stalled.steps[30].front().pause += 2'000'000 * kUs;
  const Spread gap = stalled.run().ranks[0].steps.transitions.front().gap;
  EXPECT_NEAR(gap.outlier_share, 1.0 / 60, 0.002);
  EXPECT_NEAR(gap.outlier_mean, 2'000'000 * kUs, 7 * 400 * kUs);
}

}  // namespace
}  // namespace cudiff::testing
