#include "tests/collector/collector_fixture.h"

namespace cudiff::testing {
namespace {

class GemmShapes : public CollectorFixture {
 protected:
  Words served(const std::string& columns) const {
    return rows("SELECT " + columns + " FROM gemm_kernels ORDER BY start_ns");
  }
};

TEST_F(GemmShapes, OfAPlainCall) {
  record_quietly("init launch:1 cublas13:sgemm launch:1");
  EXPECT_THAT(served("kernel, function, m, n, k, batch, transpose_a, transpose_b, lda, ldb, ldc, type_a, "
                     "math_mode, alignment_a, alignment_b, alignment_c, beta_is_zero"),
              ElementsAre("gemm_of_cublas_13|cublasSgemm_v2|650|32|2600|1|n|t|656|40|672|f32|3|256|4|16|1"));
}

TEST_F(GemmShapes, OfBatchedCallsAndNotOfThoseWithinThem) {
  record_quietly("init cublas13:batched cublas13:strided");
  EXPECT_THAT(served("m, n, k, batch, transpose_a, stride_a, stride_b, stride_c, type_a, type_b, type_c, "
                     "compute_type, alignment_a, beta_is_zero, algorithm"),
              ElementsAre("2|3|4|8|t||||f64|f64|f64|||1|",
                          "5000000000|3|4|8|c|-1|0|90|f16|bf16|f32|32f_fast_tf32|256|0|99"));
}

TEST_F(GemmShapes, OfEachKernelOfAMatmul) {
  record_quietly("init cublas13:matmul");
  const std::string expected = "10|20|30|t|n|32|48|16|e4m3|e5m2|bf16|32f|0|4096|1";
  EXPECT_THAT(served("m, n, k, transpose_a, transpose_b, lda, ldb, ldd, type_a, type_b, type_d, "
                     "compute_type, beta_is_zero, workspace_bytes, fast_accumulation"),
              ElementsAre(expected, expected));
}

TEST_F(GemmShapes, HoldScaleModesAndLeaveOutGroups) {
  record_quietly("init cublas13:matmul_mx cublas13:matmul_grouped");
  EXPECT_THAT(served("scale_mode_a, scale_mode_b"), ElementsAre("|2", "|2"));
  EXPECT_THAT(kernel_counts(), ElementsAre("4"));
}

TEST_F(GemmShapes, HoldTheWorkspaceUntilTheStreamIsSet) {
  record_quietly("init cublas13:workspace cublas13:sgemm cublas13:stream cublas13:sgemm");
  EXPECT_THAT(served("workspace_bytes"), ElementsAre("1048576", ""));
}

TEST_F(GemmShapes, HoldTheWorkspaceThatTheirOwnHandleGotBeforeRecordingBegan) {
  record_quietly("init cublas13:workspace cublas13:other_handle cublas13:sgemm sleep:2000 cublas13:sgemm",
                 {"CUDIFF_DELAY=1"});
  EXPECT_THAT(served("workspace_bytes"), ElementsAre("1048576"));
}

TEST_F(GemmShapes, OfFunctionsFoundByLookup) {
  record_quietly("init cublas13:looked_up cublas13:probed");
  EXPECT_THAT(served("m"), ElementsAre("650", "650"));
}

TEST_F(GemmShapes, LeaveEachCallerItsOwnCublas) {
  record_quietly("init cublas12:sgemm cublas13:sgemm cublas12:looked_up cublas13:looked_up cublas12:sgemm");
  EXPECT_THAT(rows("SELECT substr(name, -2) FROM kernels ORDER BY start_ns"),
              ElementsAre("12", "13", "12", "13", "12"));
}

TEST_F(GemmShapes, PassOnTheStatusOfARefusedCall) {
  EXPECT_EQ(record("init cublas13:invalid cublas13:sgemm").out, "invalid gave 7\n");
  EXPECT_THAT(rows("SELECT m FROM gemm_problems"), ElementsAre("650"));
}

TEST_F(GemmShapes, FollowNodesIntoAGraphAndOutOfAChildGraph) {
  for (const std::string how : {"plain", "child"}) {
    record_quietly("init capture launch:1 cublas13:sgemm cublas13:batched instantiate:" + how + " replay");
  }
  EXPECT_THAT(served("m"), ElementsAre("650", "2", "650", "2"));
}

TEST_F(GemmShapes, SurviveACaptureOutsideAWindow) {
  record_quietly("init capture cublas13:sgemm instantiate start replay stop", {"CUDIFF_PROFILER_API=1"});
  EXPECT_THAT(served("m"), ElementsAre("650"));
}

TEST_F(GemmShapes, AreMissingWithAWarningAfterACaptureBeforeTheDelay) {
  record_quietly("framework:stream init capture cublas13:sgemm instantiate sleep:2000 replay",
                 {"CUDIFF_DELAY=1"});
  EXPECT_THAT(kernel_counts(), ElementsAre("1"));
  EXPECT_THAT(served("m"), IsEmpty());
  EXPECT_THAT(rows("SELECT text FROM notes"), ElementsAre(HasSubstr("captured before the delay")));
}

TEST_F(GemmShapes, CanBeTurnedOff) {
  record_quietly("init cublas13:sgemm cublas13:looked_up", {"CUDIFF_GEMM=0"});
  EXPECT_THAT(kernel_counts(), ElementsAre("2"));
  EXPECT_THAT(rows("SELECT * FROM gemm_events"), IsEmpty());
}

TEST_F(GemmShapes, OfManyThreadsAtOnce) {
  record_quietly("init cublas13:stream threads:500");
  EXPECT_THAT(rows("SELECT count(*), (SELECT count(*) FROM ranges) FROM gemm_kernels"),
              ElementsAre("2000|2000"));
}

}  // namespace
}  // namespace cudiff::testing
