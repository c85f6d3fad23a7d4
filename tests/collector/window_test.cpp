#include "collector/tracer/windows/schedule.h"
#include "tests/collector/collector_fixture.h"

namespace cudiff::testing {
namespace {

using Windows = CollectorFixture;

TEST(Schedule, RepeatsItsWindowAfterTheDelay) {
  const auto at = [](int64_t time, std::optional<int64_t> every) {
    const collector::ScheduleState state =
        collector::scheduled_at({.delay_ns = 5, .duration_ns = 2, .every_ns = every}, time);
    return std::pair(state.recording, state.next_change_ns.value_or(-1));
  };
  using ::testing::Pair;
  EXPECT_THAT(at(4, 10), Pair(false, 5));
  EXPECT_THAT(at(5, 10), Pair(true, 7));
  EXPECT_THAT(at(7, 10), Pair(false, 15));
  EXPECT_THAT(at(116, 10), Pair(true, 117));
  EXPECT_THAT(at(7, std::nullopt), Pair(false, -1));
}

TEST(Settings, TakeUnits) {
  EXPECT_EQ(format::parse_duration("1.5m"), 90'000'000'000);
  EXPECT_EQ(format::parse_duration("30"), 30'000'000'000);
  EXPECT_EQ(format::parse_size("2 GiB"), int64_t{2} << 30);
  for (const char* bad : {"", "-1s", "nan", "5 weeks", "1e30"})
    EXPECT_EQ(format::parse_duration(bad), std::nullopt) << bad;
}

TEST_F(Windows, CuptiIsNotLoadedBeforeTheDelayEnds) {
  expect_one_message(record("init launch:3", {"CUDIFF_DELAY=1h"}), "ended before the delay");
  EXPECT_THAT(rows("SELECT path FROM libraries WHERE name = 'cupti'"), IsEmpty());
}

TEST_F(Windows, BlamesASizeLimitThatLeavesNoRoom) {
  expect_one_message(record("init launch:3", {"CUDIFF_MAX_SIZE=1"}), "the size limit is too small");
}

TEST_F(Windows, OnlyWhatLiesBetweenDelayAndDurationIsRecorded) {
  record_quietly("init launch:1 sleep:1200 launch:20 sleep:1400 launch:300",
                 {"CUDIFF_DELAY=600ms", "CUDIFF_DURATION=1.4"});
  EXPECT_THAT(kernel_counts(), ElementsAre("20"));
}

TEST_F(Windows, FollowTheJobsProfilerCalls) {
  record_quietly("init launch:1 start launch:20 stop launch:1 start trivial launch:300 stop launch:1",
                 {"CUDIFF_PROFILER_API=1"});
  EXPECT_THAT(
      rows("SELECT count(*) FROM api_calls, windows WHERE start_ns BETWEEN start AND end GROUP BY id"),
      ElementsAre("20", "300"));
  EXPECT_THAT(kernel_counts(), ElementsAre("320"));
}

TEST_F(Windows, HaveTheSameCallsWhicheverWayTheyAreTimed) {
  std::vector<Words> seen;
  for (const Words& way : {Words{}, Words{"CUDIFF_PROFILER_API=1", "CUDIFF_API_TIMING=records"},
                           Words{"CUDIFF_PROFILER_API=1", "DOUBLE_CUPTI_NO_CALL_RECORDS=1"},
                           Words{"CUDIFF_API_TIMING=callbacks", "DOUBLE_CUPTI_NO_CALL_RECORDS=1"}}) {
    remove_all(output);
    record_quietly("init start stop start launch:3 trivial everything wait:20 threads:5 stop", way);
    seen.push_back(
        rows("SELECT a.name, result, count(*), count(DISTINCT thread), count(stack), count(k.name), "
             "min(a.duration_ns) >= 20e6, (SELECT count(*) FROM gemm_kernels) "
             "FROM api_calls a LEFT JOIN kernels k USING (correlation) GROUP BY 1, 2"));
  }
  EXPECT_THAT(seen[0], ::testing::Contains("cudaDeviceSynchronize_v3020|719|1|1|1|0|1|20"));
  EXPECT_THAT(seen, ::testing::Each(seen[0]));
}

TEST_F(Windows, LeaveOutACallThatOutlastsThemAndKeepTheNext) {
  record_quietly("init wait:800 launch:5", {"CUDIFF_DURATION=600ms", "CUDIFF_EVERY=700ms"});
  EXPECT_THAT(rows("SELECT name, count(*) FROM api_calls GROUP BY 1"),
              ElementsAre("cudaLaunchKernel_v7000|5"));
}

TEST_F(Windows, KeepCorrelationsAfterOneClosedDuringADriverCall) {
  record_quietly("init slow_launch:800 sleep:500 launch:5", {"CUDIFF_DURATION=600ms", "CUDIFF_EVERY=1100ms"});
  EXPECT_THAT(
      rows("SELECT count(*), count(DISTINCT correlation) FROM kernels JOIN api_calls USING (correlation)"),
      ElementsAre("0|0", "5|5"));
}

TEST_F(Windows, KeepTheCallsOfManyThreads) {
  record_quietly("init crowd:100", {"CUDIFF_DURATION=1h"});
  EXPECT_THAT(rows("SELECT count(*), count(DISTINCT thread) FROM api_calls"), ElementsAre("1000|100"));
}

TEST_F(Windows, SayIfCuptiReportsNoCalls) {
  expect_one_message(record("init launch:200", {"CUDIFF_DURATION=1h", "DOUBLE_CUPTI_NO_CALL_CALLBACKS=1"}),
                     "CUDIFF_API_TIMING=records");
  EXPECT_THAT(rows("SELECT text FROM notes"), ElementsAre(HasSubstr("no API calls")));
}

TEST_F(Windows, EndAtTheSizeLimit) {
  expect_one_message(record("init launch:40000 sleep:500 launch:10", {"CUDIFF_MAX_SIZE=1MB"}), "size limit");
  EXPECT_THAT(std::filesystem::file_size(recordings().at(0)),
              ::testing::AllOf(::testing::Gt(500'000U), ::testing::Le(1'000'000U)));
  EXPECT_THAT(
      rows("SELECT end - (SELECT max(start + duration) FROM kernel_events) BETWEEN 0 AND 1e7 FROM windows"),
      ElementsAre("1"));
}

}  // namespace
}  // namespace cudiff::testing
