// The collector leaves the job, and the job's other tools, as they would be without it.

#include "tests/collector/collector_fixture.h"

namespace cudiff::testing {
namespace {

using Guest = CollectorFixture;

TEST_F(Guest, DoesNothingInAProcessWithoutCuda) {
  const std::string count_threads = "ls /proc/$$/task | wc -l";
  const Outcome outcome = run({"bash", "-c", "cat /proc/$$/maps; " + count_threads}, variables());
  EXPECT_THAT(outcome.out, HasSubstr("libcudiff.so"));
  EXPECT_THAT(outcome.out, ::testing::Not(::testing::ContainsRegex("libcudiff_tracer|libstdc|sqlite|cupti")));
  EXPECT_THAT(outcome.out, ::testing::EndsWith("\n" + run({"bash", "-c", count_threads}).out));
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(Guest, TheTracerExportsOneSymbol) {
  const std::string tracer = build_dir() / "lib/libcudiff_tracer.so";
  EXPECT_EQ(run({"nm", "-D", "--defined-only", "--format=just-symbols", tracer}).out,
            "cudiff_start_tracer\n");
}

TEST_F(Guest, InstallsNoSignalHandlers) {
  EXPECT_EQ(record("init launch:1 sleep:100 handlers").out, run(job("handlers")).out);
}

TEST_F(Guest, KeepsTheMeaningOfLookupsAndTheirErrors) {
  const std::string steps = "lookups framework:default_scope";
  const std::string expected = run(job(steps)).out;
  ASSERT_THAT(expected, HasSubstr("cublasSgemm_v2: found 0, error 1"));
  EXPECT_EQ(record(steps).out, expected);
}

TEST_F(Guest, KeepsNextRelativeToTheCaller) {
  // The job's next definition lies in a library before ours, which a lookup from ours would pass by.
  const Outcome outcome =
      record("lookups", {"LD_PRELOAD=" + double_file("libcuda.so.1") + ":" + collector()});
  EXPECT_THAT(outcome.out, HasSubstr("next cuInit: libcuda.so.1"));
}

TEST_F(Guest, WorksBeforeAndAfterAnotherPreloadedLibrary) {
  const std::string other = double_file("libother_hooks.so");
  for (const std::string& order : {other + ":" + collector(), collector() + ":" + other}) {
    const Outcome outcome = record("init ask cublas13:sgemm", {"LD_PRELOAD=" + order});
    EXPECT_EQ(outcome.out + outcome.err, "answered\nthe other hook ran\n");
  }
  EXPECT_THAT(rows("SELECT m FROM gemm_kernels"), ElementsAre("650", "650"));
}

TEST_F(Guest, StepsAsideForTheJobsProfilerAndKeepsWhatItHas) {
  for (const std::string profiler : {"profiler", "subscribing_profiler"}) {
    const Outcome outcome = record("init launch:5 framework:" + profiler + " launch:5");
    expect_one_message(outcome, "stepped aside");
    EXPECT_THAT(outcome.err, ::testing::EndsWith("so far\n"));
    EXPECT_EQ(outcome.out, "the profiler has 3 records\n");
  }
  EXPECT_THAT(kernel_counts(), ElementsAre("5", "5"));
  EXPECT_THAT(rows("SELECT count(*) FROM notes WHERE text LIKE '%stepped aside%'"), ElementsAre("1", "1"));
}

TEST_F(Guest, WarnsAProfilerThatUsesAnotherCopyOfCupti) {
  const std::string other = double_file("libcupti.so.11.8");
  expect_one_message(record("init launch:1 framework:profiler", {"CUDIFF_CUPTI=" + other}),
                     "gets no GPU events unless it uses " + other);
}

TEST_F(Guest, StaysOutIfTheProfilerCameFirst) {
  expect_one_message(record("framework:profiler init launch:1"), "stepped aside");
  expect_one_message(record("init launch:1", {"DOUBLE_CUPTI_TAKEN=1"}), "stepped aside");
}

TEST_F(Guest, LeavesAnotherToolsInjectionAlone) {
  const Words under_nsys = {"CUDA_INJECTION64_PATH=/opt/libToolsInjection64.so"};
  expect_one_message(record("init launch:1", under_nsys), "stepped aside");
  EXPECT_EQ(run({"printenv", "CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"}, variables(under_nsys)).out,
            "/opt/libToolsInjection64.so\n");
  EXPECT_THAT(recordings(), IsEmpty());
}

}  // namespace
}  // namespace cudiff::testing
