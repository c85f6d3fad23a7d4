#include <gtest/gtest.h>

#include "analyzer/model/distribution.h"
#include "analyzer/profile/regroup.h"
#include "analyzer/profile/tables.h"
#include "tests/analyzer/profile/synthetic_job.h"

namespace cudiff::testing {
namespace {

Profile profile_of_steps(const std::function<void(SyntheticJob&)>& step) {
  SyntheticJob job;
  repeat(6, [&](int) { job.range("step", [&] { step(job); }); });
  return job.profile();
}

TEST(TimeBreakdown, SaysWhatTheHostDidWhileTheGpuIdled) {
  const Profile profile = profile_of_steps([](SyntheticJob& job) {
    job.pause(300 * kUs);
    job.call("cudaMalloc", 70 * kUs);
    job.call("cudaGetDeviceProperties", 11 * kUs);
    job.call("cuModuleLoadData", 13 * kUs);
    job.kernel("work", 1000 * kUs);
    job.synchronize();
  });
  const TimeBreakdown& breakdown = profile.breakdowns.at(0);
  EXPECT_EQ(breakdown.compute, 1000 * kUs);
  EXPECT_EQ(breakdown.idle[IdleCause::no_call], 300 * kUs);
  EXPECT_EQ(breakdown.idle[IdleCause::allocating], 70 * kUs);
  EXPECT_EQ(breakdown.idle[IdleCause::other_call], 11 * kUs);
  EXPECT_EQ(breakdown.idle[IdleCause::loading], 13 * kUs);
  EXPECT_EQ(breakdown.idle[IdleCause::launching], SyntheticJob::kCall);
  EXPECT_EQ(breakdown.idle[IdleCause::synchronizing], SyntheticJob::kCall);

  const LaunchSite& place = profile.steps.kinds.at(0).sites.at(0);
  EXPECT_EQ(place.gap.mean, breakdown.idle.total());
  EXPECT_EQ(place.synchronizations_before, 1);
  EXPECT_EQ(place.allocations_before, 1);
  EXPECT_EQ(place.host_time.mean, 399 * kUs);
  EXPECT_EQ(profile.operations.at(place.blocking_call).label, "cudaDeviceSynchronize");
}

TEST(TimeBreakdown, CountsOverlappedWorkOnce) {
  const Profile profile = profile_of_steps([](SyntheticJob& job) {
    job.on_stream(1);
    job.kernel("work", 100 * kUs);  // From 5 to 105.
    job.on_stream(2);
    job.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 200 * kUs);  // From 10 to 210.
    job.on_stream(3);
    job.copy(CopyDirection::device_to_host, 1 << 20, 300 * kUs);  // From 15 to 315.
    job.synchronize();
  });
  const TimeBreakdown& breakdown = profile.breakdowns.at(0);
  EXPECT_EQ(breakdown.compute, 100 * kUs);
  EXPECT_EQ(breakdown.exposed_collectives, 105 * kUs);
  EXPECT_EQ(breakdown.exposed_copies, 105 * kUs);
  EXPECT_EQ(breakdown.overlapped, 290 * kUs);
  EXPECT_EQ(operation_labelled(profile, "NCCL AllReduce fp32").exposed_per_step, 105 * kUs);
}

TEST(TimeBreakdown, FollowsTheGpuWhenTheHostRunsAhead) {
  const Profile profile = profile_of_steps([](SyntheticJob& job) { job.kernel("work", 1000 * kUs); });
  EXPECT_EQ(profile.steps.wall.mean(), 1000 * kUs);
  EXPECT_EQ(profile.breakdowns.at(0).idle.total(), 0);
}

TEST(TimeBreakdown, TakesACopyToPageableMemoryAndItsSynchronisationAsOneWait) {
  const Profile profile = profile_of_steps([](SyntheticJob& job) {
    job.kernel("work", 1 * kUs);
    job.copy(CopyDirection::device_to_host, 4, 1 * kUs, MemoryKind::pageable);
    job.synchronize();
  });
  const LaunchSite& place = profile.steps.kinds.at(0).sites.at(0);
  EXPECT_EQ(place.synchronizations_before, 1);
  EXPECT_EQ(place.host_time.mean, 0);
}

TEST(Reduce, CountsADriverCallInsideARuntimeCallInTheTotalsOnly) {
  SyntheticJob job;
  job.kernel("work");
  TraceBuilder& builder = job.builder();
  builder.add_api_call(1 * kUs, 2 * kUs, builder.string("cuLaunchKernel"), builder.thread(1), 1);
  const Profile profile = job.profile();
  EXPECT_EQ(profile.totals.api_count, 2);
  EXPECT_EQ(profile.find("api cuLaunchKernel"), nullptr);
}

TEST(Reduce, SplitsANameThatServesManyShapes) {
  const Profile profile = profile_of_steps([](SyntheticJob& job) {
    job.kernel("volta_sgemm_128x64_nt", 18 * kUs, 6);
    job.kernel("volta_sgemm_128x64_nt", 2300 * kUs, 260);
  });
  const std::vector<Variant>& variants = operation_labelled(profile, "volta_sgemm_128x64_nt").variants;
  ASSERT_EQ(variants.size(), 2);
  EXPECT_EQ(variants[0].steady.median, 2300 * kUs);
  EXPECT_EQ(variants[1].steady.median, 18 * kUs);
}

TEST(Reduce, MergesTheVariantsOfEverNewSizesAndKeepsTheirBytes) {
  SyntheticJob job;
  repeat(1000, [&](int size) { job.copy(CopyDirection::host_to_device, size + 1, 2 * kUs); });
  const Profile profile = job.profile();
  EXPECT_LT(operation_labelled(profile, "copy HtoD").variants.size(), 64);
  EXPECT_EQ(profile.totals.memcpy_bytes, 500'500);
}

Profile lstm_gemms() {
  return profile_of_steps([](SyntheticJob& job) {
    repeat(3, [&](int) {
      job.gemm({650, 32, 2600, 1, 'n', 'n'}, {"ampere_sgemm_128x32_nn", "splitKreduce_kernel"});
    });
    job.gemm({2600, 32, 650, 1, 'n', 'n'}, {"ampere_sgemm_128x32_nn"});
  });
}

TEST(Reduce, TakesAllKernelsOfOneGemmCallAsOneOccurrence) {
  const Profile profile = lstm_gemms();
  const Operation& gemm = operation_labelled(profile, "SGEMM nn m=650 n=32 k=2600");
  EXPECT_EQ(gemm.count_per_step, 3);
  EXPECT_EQ(gemm.steady.median, 40 * kUs);
  EXPECT_EQ(gemm.flops_per_step, 3 * 2.0 * 650 * 32 * 2600);
  EXPECT_EQ(gemm.variants.size(), 2);
  EXPECT_TRUE(profile.steps.kinds.at(0).sites.at(1).continues);
  EXPECT_FALSE(profile.steps.kinds.at(0).sites.at(2).continues);
}

TEST(Reduce, KeepsItsPlaceInAStepOfSeveralBatches) {
  constexpr int kCalls = 4000;
  const Profile profile = profile_of_steps([](SyntheticJob& job) {
    repeat(kCalls, [&](int) {
      job.gemm({650, 32, 2600}, {"sgemm_nn", "splitKreduce_kernel"});
      job.kernel("relu");
    });
  });
  const std::vector<LaunchSite>& sites = profile.steps.kinds.at(0).sites;
  ASSERT_EQ(sites.size(), 3 * kCalls);
  for (size_t site = 0; site < sites.size(); ++site) {
    ASSERT_EQ(sites[site].continues, site % 3 == 1) << site;
    ASSERT_EQ(sites[site].duration.mean, sites[site % 3].duration.mean) << site;
  }
  EXPECT_EQ(operation_labelled(profile, "relu").count_per_step, kCalls);
}

TEST(Reduce, MapsEventsToOperations) {
  SyntheticJob job;
  job.kernel("short", 1 * kUs);
  job.kernel("long", 9 * kUs);
  const Trace trace = job.trace();
  TraceMap map;
  const Profile profile = reduce(trace, {}, &map);
  EXPECT_EQ(profile.operations.at(map.gpu_operation.at(0)).label, "short");
  EXPECT_EQ(profile.operations.at(map.call_operation.at(trace.api.name[0])).label, "cudaLaunchKernel");
}

TEST(Reduce, MeasuresStartupOnlyIfItWasRecorded) {
  for (const bool recorded : {true, false}) {
    SyntheticJob job;
    job.builder().trace().process_start = -2000 * kUs;
    job.builder().trace().overheads = {{{0, 70 * kUs}, OverheadKind::jit}};
    if (recorded) job.call("cudaMalloc", 100 * kUs);
    repeat(6, [&](int) { job.training_step(); });
    const Startup startup = job.profile().startup;
    EXPECT_EQ(startup.jit, 70 * kUs);
    EXPECT_EQ(startup.to_first_gpu_work, recorded ? std::optional(2105 * kUs) : std::nullopt);
  }
}

TEST(Regroup, FallsBackFromProblemsToKernelNames) {
  const Profile profile = regroup(lstm_gemms(), {.gemm = false});
  EXPECT_FALSE(problem_keys(profile).gemm);
  const Operation& kernel = operation_labelled(profile, "ampere_sgemm_128x32_nn");
  EXPECT_EQ(kernel.count_per_step, 4);
  EXPECT_EQ(kernel.time_per_step, 80 * kUs);
  EXPECT_EQ(kernel.series.at(0), 80 * kUs);
  EXPECT_EQ(profile.operations.at(profile.steps.kinds.at(0).sites.at(1).operation).label,
            "splitKreduce_kernel");
}

TEST(Tables, JoinSpellingsAndLeaveUnknownsEmpty) {
  const Profile profile = reduce(SummaryTables{
      .coverage = {.api_calls = false},
      .rows = {{.name = "void add<int=4>(float const *)", .durations = {.count = 2, .total = 50, .min = 20}},
               {.name = "void add<(int)4>(const float *)", .durations = {.count = 1, .total = 10, .min = 10}},
               {.kind = RowKind::copy,
                .direction = CopyDirection::host_to_device,
                .durations = {.count = 4, .total = 9}}}});
  ASSERT_EQ(profile.operations.size(), 2);
  EXPECT_EQ(profile.operations[0].steady, (Distribution{.count = 3, .total = 60, .min = 10}));
  EXPECT_EQ(profile.totals, (Totals{.kernel_count = 3, .kernel_total_ns = 60, .memcpy_count = 4}));
  EXPECT_EQ(profile.operations[1].bytes_per_step, std::nullopt);
}

TEST(Sampler, EstimatesQuantilesOfMoreValuesThanItKeeps) {
  Sampler low;
  Sampler high;
  repeat(100'000, [&](int value) { (value < 25'000 ? low : high).add(value); });
  EXPECT_EQ(high.distribution().max, 99'999);
  EXPECT_NEAR(*high.distribution().quantile(0.99), 99'250, 400);
  const Distribution all = merge(std::array{low.distribution(), high.distribution()});
  EXPECT_NEAR(*all.median, 50'000, 2000);
  EXPECT_NEAR(*all.deviation, 28'868, 2);
  EXPECT_NEAR(*all.share_below(10'000), 0.1, 0.01);
}

}  // namespace
}  // namespace cudiff::testing
