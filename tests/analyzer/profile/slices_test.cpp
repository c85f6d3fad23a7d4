/// A recording that is read in slices must give what it gives when read whole. The jobs are synthetic.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "analyzer/import/load.h"
#include "analyzer/import/read_file.h"
#include "analyzer/profile/profile_file.h"
#include "analyzer/util/error.h"
#include "analyzer/util/statistics.h"
#include "collector/format/sqlite.h"
#include "tests/analyzer/profile/synthetic_job.h"
#include "tests/support/paths.h"
#include "tests/support/scratch.h"

namespace cudiff::testing {
namespace {

constexpr Slicing kSmallSlices{.most_whole_events = 0, .slice_events = 2048};

/// As the collector does, it writes each event once that has ended.
void write_recording(const Trace& trace, const std::filesystem::path& path, const std::string& edit) {
  sqlite::Database database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  std::string sql = fmt::format(
      "BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {} INSERT INTO meta VALUES ('complete', "
      "1);",
      format::kApplicationId, format::kFormatVersion, format::schema_sql());
  const auto insert = [&](std::string_view into, auto... values) {
    sql += fmt::format("INSERT INTO {} VALUES ({});", into, fmt::join(std::array{int64_t(values)...}, ","));
  };
  const auto by_end = [](const Spans& spans) {
    std::vector<Index> rows(spans.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](Index row) { return spans.end(row); });
    return rows;
  };
  for (size_t id = 0; id < trace.strings.size(); ++id)
    sql += fmt::format("INSERT INTO strings VALUES ({}, '{}');", id, trace.strings[id]);
  for (size_t id = 0; id < trace.works.size(); ++id)
    insert("kernel_configs (id, name, grid_x)", id, trace.works[id].name, trace.works[id].launch.grid[0]);
  for (size_t id = 0; id < trace.problems.size(); ++id) {
    const GemmShape& shape = trace.problems[id].shape;
    insert("gemm_problems (id, m, n, k)", id, shape.m, shape.n, shape.k);
  }
  const GpuEvents& gpu = trace.gpu;
  for (const Index row : by_end(gpu)) {
    const Work& work = trace.works[gpu.work[row]];
    const Stream stream = trace.streams[gpu.stream[row]];
    const auto add = [&](std::string_view into, auto... more) {
      insert(into, gpu.start[row], gpu.duration[row], stream.device, stream.id, gpu.call[row] + 1,
             work.in_graph, more...);
    };
    if (work.kind == WorkKind::kernel) add("kernel_events", gpu.work[row]);
    if (work.kind == WorkKind::copy) add("copy_events", *work.bytes, work.direction, 2, 2, 0);
  }
  for (const Index row : by_end(trace.api))
    insert("api_events", trace.api.start[row], trace.api.duration[row], trace.api.thread[row], row + 1,
           trace.api.name[row], 0, 0);
  const HostRanges& ranges = trace.ranges;
  for (const Index row : by_end(ranges)) {
    if (ranges.problem[row] != kNoIndex) {
      insert("gemm_events", ranges.thread[row], ranges.start[row], ranges.duration[row], ranges.problem[row]);
    } else {
      insert("range_events", ranges.start[row], ranges.duration[row], ranges.thread[row], ranges.name[row],
             0);
    }
  }
  database.execute((sql + edit + "; COMMIT").c_str());
}

/// What a comparison uses, with numbers to four digits.
std::map<std::string, std::string> facts_of(const Profile& profile) {
  std::map<std::string, std::string> facts;
  const auto note = [&](const std::string& name, auto... values) {
    facts[name] = fmt::format("{:.4g}", fmt::join(std::array{double(values)...}, " "));
  };
  const Steps& steps = profile.steps;
  const Totals& totals = profile.totals;
  facts["totals"] = fmt::format("{} {} {} {}", *totals.kernel_count, *totals.kernel_total_ns,
                                *totals.memcpy_bytes, *totals.api_count);
  facts["steps"] =
      fmt::format("{} {} {} {}", steps.marker, steps.count, steps.steady_count, steps.wall.total);
  note("outside steps", profile.startup.warm_up, profile.startup.in_calls, steps.gpu_time_after);
  note("periodic", steps.periodic ? steps.periodic->occasions : 0, steps.periodic ? steps.periodic->time : 0);
  note("round trips", profile.round_trips.latency.count, profile.round_trips.latency.total);
  note("lost", profile.losses.untimed_records, profile.losses.incomplete);
  for (const TimeBreakdown& part : profile.breakdowns)
    note(fmt::format("device {}", part.device), part.compute, part.exposed_copies, part.idle.total());
  for (const CollectiveGroup& group : profile.collectives.groups)
    facts["collectives"] += fmt::format("{} {}", group.count, fmt::join(group.ids, " "));
  for (const Operation& operation : profile.operations) {
    note(operation.label, operation.count_per_step, operation.time_per_step, operation.exposed_per_step,
         *operation.first_duration, operation.recurrence->occasions, operation.recurrence->error);
    facts[operation.label] += profile.context_of(operation.variants.front()).range;
  }
  for (const StepKind& kind : steps.kinds) {
    for (const LaunchSite& site : kind.sites) {
      if (site.continues) facts["continued calls"] += profile.operations[site.operation].label;
    }
  }
  for (const Transition& transition : steps.transitions) {
    note(profile.operations[transition.before].label + " to " + profile.operations[transition.after].label,
         transition.count_per_step, transition.gap.mean, transition.host_time.mean,
         transition.gap.outlier_error);
  }
  return facts;
}

class Slices : public ::testing::Test {
 protected:
  void set_up_job() {
    job.pause(1000 * kUs);
    job.call("cudaMalloc", 100 * kUs);
    job.kernel("initialize");
  }

  Profile load(const LoadOptions& options) const { return load_runs({file}, options).runs.at(0).ranks.at(0); }

  /// Throws if it cannot be done.
  Profile reduce_sliced(const Slicing& slicing, const ReduceOptions& options = {}) const {
    const FileContents contents = read_profiler_file(file, [](double) {}, {}, slicing);
    return reduce_in_slices(contents.sliced.value(), options, slicing, [](double) {}).value();
  }

  /// Returns the Profile made in slices.
  Profile expect_same_as_whole(const ReduceOptions& options = {}, const std::string& edit = "") {
    write_recording(job.trace(), file, edit);
    Profile sliced = reduce_sliced(kSmallSlices, options);
    std::map<std::string, std::string> facts = facts_of(sliced);
    const std::map<std::string, std::string> expected = facts_of(load({.reduce = options}));
    for (const auto& [name, value] : expected) EXPECT_EQ(facts[name], value) << name;
    for (const auto& [name, value] : facts) EXPECT_TRUE(expected.contains(name)) << name << ": " << value;
    return sliced;
  }

  SyntheticJob job;
  Scratch folder;
  std::filesystem::path file = folder / "job.sqlite";
};

TEST_F(Slices, KeepStartUpAndWhatFollowsTheLoopOutOfTheSteps) {
  set_up_job();
  repeat(3000, [&](int trial) { job.kernel("trial", kUs, 1 + trial % 90); });
  repeat(400, [&](int step) {
    job.training_step();
    if (step == 1) job.pause(900'000 * kUs);
  });
  repeat(3000, [&](int) { job.kernel("export"); });
  const Profile profile = expect_same_as_whole();
  EXPECT_EQ(profile.steps.steady_count, 397);
  EXPECT_GT(profile.startup.warm_up, 900'000 * kUs);
}

TEST_F(Slices, MissNoRareWorkThoughItIsLongerThanASlice) {
  set_up_job();
  repeat(600, [&](int step) {
    job.training_step();
    if (step % 170 == 60) repeat(3000, [&](int) { job.kernel("save"); });
    if (step % 50 == 27) job.pause(5000 * kUs);
  });
  const Profile profile = expect_same_as_whole();
  EXPECT_EQ(operation_labelled(profile, "save").steady.count, 4 * 3000);
  EXPECT_FALSE(profile.steps.atypical.empty());
}

TEST_F(Slices, FollowMarksInsideALongRangeUpToAFinalEvaluation) {
  set_up_job();
  job.range("epoch", [&] {
    repeat(400, [&](int step) { job.range(fmt::format("step {}", step), [&] { job.training_step(); }); });
    repeat(150, [&](int) { job.range("step", [&] { job.forward(); }); });
  });
  const Profile profile = expect_same_as_whole();
  EXPECT_EQ(profile.steps.steady_count, 399);
  EXPECT_EQ(profile.context_of(operation_labelled(profile, "adam").variants.front()).range, "epoch");
}

TEST_F(Slices, FollowAKernelThatIsNamedAsTheMarker) {
  set_up_job();
  repeat(400, [&](int) { job.training_step(); });
  EXPECT_EQ(expect_same_as_whole({"adam"}).steps.count, 399);
}

TEST_F(Slices, WaitForAGpuThatIsFarBehindItsHost) {
  set_up_job();
  repeat(1500, [&](int step) {
    job.range("step", [&] { job.graph({"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"}); });
    if (step % 300 == 299) job.synchronize();
  });
  EXPECT_EQ(expect_same_as_whole().steps.count, 1500);
}

TEST_F(Slices, FindNoStepsTwiceWhileALongQueueDrains) {
  set_up_job();
  repeat(1500, [&](int step) {
    job.upload();
    job.gemm({64, 64, 64}, {"sgemm_nn"}, 200 * kUs);
    job.graph({"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"});
    if (step < 1200) job.synchronize();
  });
  job.synchronize();
  EXPECT_EQ(expect_same_as_whole({"sgemm_nn"}).steps.count, 1499);
}

TEST_F(Slices, CountWorkOnOtherStreamsAndDevicesOnce) {
  set_up_job();
  job.on_stream(9);
  job.kernel("persistent", 400 * 2000 * kUs);
  repeat(400, [&](int step) {
    job.range("step", [&] {
      job.on_stream(8);
      job.upload();
      job.kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 300 * kUs);
      job.on_stream(8, 1);
      if (step > 300 && step < 390) job.kernel("late");
      job.on_stream(7);
      job.forward();
      job.synchronize_stream();
    });
  });
  const Profile profile = expect_same_as_whole();
  EXPECT_EQ(profile.breakdowns.size(), 2);
  EXPECT_EQ(profile.collectives.groups.size(), 1);
}

TEST_F(Slices, FoldTheSameVaryingShapesThroughout) {
  set_up_job();
  repeat(400, [&](int step) {
    job.training_step();
    job.gemm({64, 8 + int64_t(scramble(step) % 200), 64}, {"sgemm_nn", "splitKreduce_kernel"});
    job.read_loss();
  });
  const Profile profile = expect_same_as_whole({"embed"});
  EXPECT_EQ(std::ranges::count(profile.operations, OperationKind::gemm, &Operation::kind), 1);
}

TEST_F(Slices, ReadAKilledJobWithGapsAndUntimedRowsInAnyOrder) {
  set_up_job();
  repeat(400, [&](int) { job.range("step", [&] { job.training_step(); }); });
  const Profile profile = expect_same_as_whole({}, fmt::format(R"(
      UPDATE meta SET value = 0;
      INSERT INTO windows VALUES (1, 0, {0}), (2, {0} + 1000, NULL);
      UPDATE kernel_events SET duration = NULL WHERE rowid % 5000 = 0;
      CREATE TEMP TABLE shuffled AS SELECT * FROM api_events ORDER BY rowid * 7919 % 1000;
      DELETE FROM api_events; INSERT INTO api_events SELECT * FROM shuffled)",
                                                               job.now() / 3));
  EXPECT_EQ(profile.losses.untimed_records, 4);
  EXPECT_EQ(profile.steps.steady_count, 397);
}

TEST_F(Slices, GiveOneValidProfileOnAnyNumberOfThreads) {
  set_up_job();
  repeat(400, [&](int step) { job.training_step(3 + step % 2); });
  write_recording(job.trace(), file, "");
  const std::array runs{cudiff::Run{"run", {load({.threads = 1, .slicing = kSmallSlices})}}};
  EXPECT_TRUE(runs[0].ranks[0] == load({.threads = 7, .slicing = kSmallSlices}));
  EXPECT_EQ(load_runs({folder.write("run.profile", encode_profiles(runs))}).runs.at(0).ranks.at(0).totals,
            load({}).totals);
}

TEST_F(Slices, StopWhenAsked) {
  repeat(400, [&](int) { job.training_step(); });
  write_recording(job.trace(), file, "");
  const Slicing slicing{.most_whole_events = 0, .slice_events = 2048, .threads = 4};
  const FileContents contents = read_profiler_file(file, [](double) {}, {}, slicing);
  EXPECT_THROW(reduce_in_slices(*contents.sliced, {}, slicing, [](double) { throw Cancelled(); }), Cancelled);
}

TEST_F(Slices, ARunWithoutALoopIsReadWhole) {
  repeat(9000, [&](int launch) { job.kernel(fmt::format("k{}", scramble(launch) % 3000)); });
  write_recording(job.trace(), file, "");
  const Profile whole = load({});
  EXPECT_FALSE(whole.steps.has_loop());
  EXPECT_TRUE(load({.slicing = kSmallSlices}) == whole);
}

TEST_F(Slices, AgreeOnARealRecordingWithItsStacks) {
  file = source_dir() / "tests/data/lines/callback-changed.sqlite.xz";
  const Profile whole = load({});
  const Profile sliced = reduce_sliced({.most_whole_events = 0, .slice_events = 1024});
  const auto idle_by_line = [](const Profile& profile) {
    std::map<std::string, double> shares;
    for (const Operation& operation : profile.operations) {
      for (const Variant& variant : operation.variants) {
        for (const IdleUse& use : variant.idle_before)
          shares[name_of(use, profile.stacks)] += double(use.total) / double(profile.steps.wall.total);
      }
    }
    return *std::ranges::max_element(shares, {}, &std::pair<const std::string, double>::second);
  };
  EXPECT_EQ(sliced.totals, whole.totals);
  EXPECT_EQ(idle_by_line(sliced).first, idle_by_line(whole).first);
  EXPECT_NEAR(idle_by_line(sliced).second, idle_by_line(whole).second, 0.05);
}

}  // namespace
}  // namespace cudiff::testing
