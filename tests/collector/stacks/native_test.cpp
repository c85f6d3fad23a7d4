#include "tests/collector/collector_fixture.h"

namespace cudiff::testing {
namespace {

class NativeStacks : public CollectorFixture {
 protected:
  Outcome record_steps(Words steps, const Words& more = {}) const {
    steps.insert(steps.begin(), double_file("stacks_job"));
    return run(steps, variables(more));
  }

  void call(const std::string& function, const Words& more = {}) const {
    const Outcome outcome = record_steps({"init", "libstacks_native.so:" + function}, more);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
  }

  Words lines_are_right() const { return rows("SELECT DISTINCT kernel = line FROM kernel_contexts"); }
};

TEST_F(NativeStacks, HaveFileLineAndInlinedFunctions) {
  call("launch_inlined");
  EXPECT_THAT(rows("SELECT kernel = line, function, file GLOB '*native.cpp' FROM kernel_contexts"),
              ElementsAre("1|model::Layer::inlined|1"));
  EXPECT_THAT(rows("SELECT function, origin, language FROM stacks JOIN api_calls USING (stack) "
                   "WHERE depth < 4 ORDER BY depth"),
              ElementsAre("model::Layer::inlined|user|native", "model::Layer::forward|user|native",
                          "launch_inlined|user|native", "main|user|native"));
}

TEST_F(NativeStacks, TellCallersOfEqualDepthApart) {
  call("launch_from_equal_depths");
  EXPECT_THAT(
      rows("SELECT kernel, s.function, count(*), count(DISTINCT stack) FROM kernel_contexts "
           "JOIN stacks s USING (stack) WHERE s.function GLOB '*_caller' GROUP BY 1, 2"),
      ElementsAre("first_caller|model::first_caller|50|1", "second_caller|model::second_caller|50|1"));
  EXPECT_THAT(rows("SELECT count(*) FROM api_calls JOIN stacks USING (stack) WHERE function = 'main'"),
              ElementsAre("100"));
}

TEST_F(NativeStacks, AreTakenOnThreadsThatEndAtOnce) {
  call("launch_on_threads");
  EXPECT_THAT(lines_are_right(), ElementsAre("1"));
}

TEST_F(NativeStacks, KeepTheInnermostFramesOfADeepStack) {
  call("launch_deep");
  EXPECT_THAT(lines_are_right(), ElementsAre("1"));
}

TEST_F(NativeStacks, LeaveTheJobsExceptionsAlone) {
  EXPECT_EQ(record_steps({"init", "libstacks_native.so:launch_while_unwinding"}).out, "caught\n");
  EXPECT_THAT(lines_are_right(), ElementsAre("1"));
}

TEST_F(NativeStacks, AreUnknownOnACoroutinesStack) {
  EXPECT_EQ(record_steps({"init", "libstacks_native.so:launch_in_coroutine"}).status, 0);
  EXPECT_THAT(rows("SELECT stack IS NULL FROM kernel_contexts"), ElementsAre("1"));
}

TEST_F(NativeStacks, OfAGraphsKernelsAreThoseOfTheirCapture) {
  call("capture_and_replay", {"CUDIFF_GEMM=0"});
  EXPECT_THAT(rows("SELECT kernel = line FROM kernel_contexts"), ElementsAre("1", "1"));
}

TEST_F(NativeStacks, AreTakenForCopiesAndSyncs) {
  call("copy_and_sync");
  EXPECT_THAT(
      rows("SELECT DISTINCT name, function FROM api_calls LEFT JOIN call_contexts USING (stack) ORDER BY 1"),
      ElementsAre("cudaDeviceSynchronize_v3020|copy_and_sync", "cudaMemcpyAsync_v3020|copy_and_sync"));
}

TEST_F(NativeStacks, NameWhatAStrippedLibraryExports) {
  record_steps({"init", "libstacks_stripped.so:launch_inlined"});
  EXPECT_THAT(rows("SELECT file, line, origin FROM stacks WHERE function = 'launch_inlined'"),
              ElementsAre("libstacks_stripped.so||system"));
}

TEST_F(NativeStacks, AreAllThatAnUnknownInterpreterGets) {
  const Outcome outcome = record_steps({"libpython3.99.so", "init", "libstacks_native.so:launch_inlined"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(rows("SELECT text FROM notes"), ElementsAre(HasSubstr("Python 3.99.0")));
  EXPECT_THAT(lines_are_right(), ElementsAre("1"));
}

TEST_F(NativeStacks, LackOnlyLinesWithoutLibdw) {
  for (const char* name : {"libcudiff.so", "libcudiff_tracer.so"})
    std::filesystem::copy(build_dir() / "lib" / name, scratch / name);
  call("launch_inlined", {"LD_PRELOAD=" + (scratch / "libcudiff.so").string()});
  EXPECT_THAT(rows("SELECT text FROM notes"), ElementsAre(HasSubstr("no file and line")));
  EXPECT_THAT(rows("SELECT function, line FROM kernel_contexts"), ElementsAre("model::Layer::forward|"));
}

TEST_F(NativeStacks, CanBeSwitchedOff) {
  record_quietly("init launch:2 capture launch:1 instantiate replay sleep:50", {"CUDIFF_STACKS=0"});
  EXPECT_THAT(rows("SELECT (SELECT count(*) FROM kernels), (SELECT count(*) FROM call_stacks), "
                   "(SELECT count(*) FROM host_samples), value FROM settings WHERE name = 'stacks'"),
              ElementsAre("3|0|0|0"));
}

TEST_F(NativeStacks, FollowAGraphCapturedBetweenWindows) {
  record_quietly("init capture launch:1 instantiate launch:1 start replay stop launch:1",
                 {"CUDIFF_PROFILER_API=1"});
  EXPECT_THAT(rows("SELECT function FROM kernel_contexts"), ElementsAre("launch_many"));
  EXPECT_THAT(rows("SELECT count(*) FROM call_stacks"), ElementsAre("2"));  // Capture and replay.
}

}  // namespace
}  // namespace cudiff::testing
