// SYNTHETIC jobs against their Profiles as version 1 stored them. tests/formats has real files.
#include <gmock/gmock.h>

#include <random>

#include "analyzer/report/wording.h"
#include "analyzer/verdict/compare.h"
#include "tests/analyzer/profile/synthetic_job.h"

namespace cudiff::testing {
namespace {

Profile as_version_1(Profile profile) {
  for (Operation& operation : profile.operations) {
    operation.recurrence.reset();
    operation.size_varies = false;
    operation.sizes.clear();
  }
  profile.steps.sized = {};
  return profile;
}

/// Tries a kernel out, and then runs it on batches of 8 to `most_batch`.
Profile tuned_job(uint64_t seed, int most_batch, Nanoseconds per_item, const std::string& marker = "pick") {
  SyntheticJob job;
  std::mt19937_64 draws(seed);
  repeat(6, [&](int) {
    job.kernel("flush", 20 * kUs);
    job.kernel("decode", 4000 * kUs, 8);
    job.read_loss();
  });
  repeat(60, [&](int) {
    const int batch = 8 + int(draws() % (most_batch - 7));
    job.kernel("pick", 20 * kUs);
    job.kernel("decode", per_item * batch, batch);
    job.read_loss();
  });
  return job.profile({marker});
}

std::string verdict_against(const Profile& stored, const Profile& newer) {
  const Comparison comparison = compare(std::vector{cudiff::Run{"old", {as_version_1(stored)}}},
                                        std::vector{cudiff::Run{"new", {newer}}});
  const bool is_unfit =
      std::ranges::count(comparison.caveats.warnings, Topic::old_steps_unfit, &Note::topic) > 0;
  return is_unfit ? "unfit" : std::string(verdict_name(comparison.verdict));
}

TEST(OldSteps, OfATidyLoopGiveAVerdict) {
  EXPECT_EQ(verdict_against(tuned_job(1, 8, 100 * kUs), tuned_job(2, 8, 100 * kUs)), "unchanged");
  EXPECT_EQ(verdict_against(tuned_job(1, 8, 100 * kUs), tuned_job(2, 8, 110 * kUs)), "regression");
}

TEST(OldSteps, OfRandomSizesGiveOneOnlyForAGreatChange) {
  EXPECT_EQ(verdict_against(tuned_job(1, 40, 100 * kUs), tuned_job(2, 40, 100 * kUs)), "unfit");
  EXPECT_EQ(verdict_against(tuned_job(1, 40, 100 * kUs), tuned_job(1, 40, 200 * kUs)), "regression");
}

TEST(OldSteps, ThatAreATunersTrialsGiveNone) {
  EXPECT_EQ(verdict_against(tuned_job(1, 8, 100 * kUs, "flush"), tuned_job(1, 8, 100 * kUs)), "unfit");
}

}  // namespace
}  // namespace cudiff::testing
