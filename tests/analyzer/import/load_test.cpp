#include "analyzer/import/load.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "tests/analyzer/import/inputs.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"

namespace cudiff::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string rank_file(int rank, int world_size = 2, int start_us = 0) {
  return kineto_text(
      kineto_event("kernel", "k", start_us, 10 + rank),
      fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": {}}},)", rank, world_size));
}

/// The ranks of each run, -1 for none.
std::vector<std::vector<int>> ranks_of(const LoadedRuns& loaded) {
  std::vector<std::vector<int>> runs;
  for (const Run& run : loaded.runs) {
    runs.emplace_back();
    for (const Profile& rank : run.ranks) runs.back().push_back(rank.environment.rank.value_or(-1));
  }
  return runs;
}

std::string load_failure(const RunPaths& paths) {
  try {
    load_runs(paths);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Load, JoinsRecordingsByRunIdAndLeavesOutALauncher) {
  const Scratch folder;
  execute_sql(folder / "run-2/x.sqlite",
              recording_sql("INSERT INTO meta VALUES ('run_id', 'a'), ('pid', 1)"));
  execute_sql(folder / "run-2/y.sqlite",
              recording_sql("INSERT INTO meta VALUES ('run_id', 'a'), ('pid', 2)"));
  execute_sql(folder / "run-2/launcher.sqlite",
              recording_sql("INSERT INTO meta VALUES ('run_id', 'a'); DELETE FROM kernel_events"));
  execute_sql(folder / "run-10/x.sqlite", recording_sql("INSERT INTO meta VALUES ('run_id', 'b')"));
  const LoadedRuns loaded = load_runs({folder.path()});
  EXPECT_THAT(ranks_of(loaded), ElementsAre(ElementsAre(-1, -1), ElementsAre(-1)));
  EXPECT_EQ(loaded.runs[0].name, folder / "run-2");
}

TEST(Load, TellsWindowedRecordingsApartAsTheyCostMore) {
  const Scratch folder;
  const auto is_windowed = [&](const std::string& name, const std::string& settings) {
    execute_sql(folder / name, recording_sql("REPLACE INTO settings VALUES " + settings));
    return load_runs({folder / name}).runs.at(0).ranks.at(0).environment.tracer_settings.contains("windows");
  };
  EXPECT_FALSE(is_windowed("whole", "('delay_ns', 0), ('duration_ns', NULL), ('profiler_api', 0)"));
  EXPECT_TRUE(is_windowed("delayed", "('delay_ns', 5000000000)"));
}

TEST(Load, TakesWindowsAndWholeJobsAlikeUnlessRecordsTimedTheWindow) {
  const Scratch folder;
  const auto tracer = [&](const std::string& name, const std::string& settings) {
    execute_sql(folder / name, recording_sql("REPLACE INTO settings VALUES " + settings));
    return load_runs({folder / name}).runs.at(0).ranks.at(0).environment.tracer_settings;
  };
  const auto window = tracer("window", "('on_demand', 1), ('api_timing', 'callbacks')");
  EXPECT_EQ(window, tracer("whole", "('api_timing', 'callbacks')"));
  EXPECT_EQ(window, tracer("whole by records", "('api_timing', 'records')"));
  EXPECT_NE(window, tracer("window by records", "('on_demand', 1), ('api_timing', 'records')"));
}

TEST(Load, CountsKernelsThatShareOneCorrelationAsLostUnlessAGraphRanThem) {
  const Scratch folder;
  const auto lost = [&](const std::string& name, const std::string& graph_node) {
    execute_sql(folder / name,
                recording_sql("WITH RECURSIVE n(i) AS (VALUES (1) UNION SELECT i + 1 FROM n WHERE i < 100) "
                              "INSERT INTO kernel_events (start, duration, device, stream, correlation, "
                              "graph_node, config) SELECT 2000 + 1000 * i, 700, 0, 7, 11, " +
                              graph_node + ", 1 FROM n"));
    return load_runs({folder / name}).runs.at(0).ranks.at(0).losses.dropped_records;
  };
  EXPECT_EQ(lost("stuck", "NULL"), 100);
  EXPECT_EQ(lost("graph", "i"), 0);
}

TEST(Load, DoesNotTakeAPythonModuleForTheLibraryThatItWraps) {
  const Scratch folder;
  execute_sql(folder / "run",
              recording_sql("INSERT INTO libraries VALUES ('a/cublas.cpython-312.so', 'cublas', "
                            "'13.1', 'aa'), ('b/libcublas.so.13', 'cublas', '13.1', 'bb')"));
  EXPECT_EQ(load_runs({folder / "run"}).runs.at(0).ranks.at(0).environment.libraries.at("cublas").build_id,
            "bb");
}

TEST(Load, JoinsRanksAndStartsARepeatWhereOneRecurs) {
  const Scratch folder;
  folder.write("a.json", rank_file(1, 2, 9000));
  folder.write("b.json", rank_file(0, 2, 5));
  folder.write("c.json", rank_file(0, 2, 9001));
  folder.write("d.json", rank_file(1, 2, 0));
  folder.write("other-job.json", rank_file(3, 8));
  const LoadedRuns loaded = load_runs({folder.path()});
  EXPECT_THAT(ranks_of(loaded), ElementsAre(ElementsAre(0, 1), ElementsAre(0, 1), ElementsAre(3)));
  EXPECT_EQ(loaded.runs[0].ranks[0].environment.wall_clock_ns, 9'001'000);
}

TEST(Load, JoinsRanksAcrossFoldersButNotAcrossSets) {
  const Scratch folder;
  const auto first = folder.write("node0/t.json", rank_file(0));
  const auto second = folder.write("node1/t.json", rank_file(1));
  EXPECT_THAT(ranks_of(load_runs({folder.path()})), ElementsAre(ElementsAre(0, 1)));
  EXPECT_THAT(ranks_of(load_sets({{first}, {second}})[1]), ElementsAre(ElementsAre(1)));
}

TEST(Load, KeepsTheFirstAndTheSlowestOfManyRanksInFull) {
  constexpr int kRanks = 130;
  const Scratch folder;
  for (int rank = 0; rank < kRanks; ++rank)
    folder.write(fmt::format("{}.json", rank), rank_file(rank, kRanks));
  const std::vector<Profile> ranks = load_runs({folder.path()}).runs.at(0).ranks;
  ASSERT_EQ(ranks.size(), kRanks);
  EXPECT_TRUE(ranks.front().steps.typical);
  EXPECT_TRUE(ranks.back().steps.typical);
  EXPECT_FALSE(ranks[50].steps.typical);
  EXPECT_EQ(ranks[50].totals.kernel_total_ns, 60'000);
}

TEST(Load, RanksHoldOneCopyOfANameBetweenThem) {
  const Scratch folder;
  for (const int rank : {0, 1}) folder.write(fmt::format("{}.json", rank), rank_file(rank, 2));
  const std::vector<Profile> ranks = load_runs({folder.path()}).runs.at(0).ranks;
  const auto kernel_of = [](const Profile& rank) -> const std::string& {
    return rank.name_of(rank.operations.at(0).variants.at(0));
  };
  EXPECT_NE(kernel_of(ranks.at(0)), "");
  EXPECT_EQ(&kernel_of(ranks.at(0)), &kernel_of(ranks.at(1)));
}

TEST(Load, ReadsTheReportsOfOneCaptureTogether) {
  const Scratch folder;
  folder.write("r_cuda_api_sum.csv", "Time (%),Total Time (ns),Num Calls,Name\n100.0,50,4,cuLaunchKernel\n");
  folder.write("r_cuda_gpu_kern_sum.csv", "Time (%),Total Time (ns),Instances,Name\n100.0,70,3,k\n");
  const LoadedRuns loaded = load_runs({folder.path()});
  ASSERT_THAT(ranks_of(loaded), ElementsAre(ElementsAre(-1)));
  EXPECT_EQ(loaded.runs[0].ranks[0].totals, (Totals{3, 70, std::nullopt, std::nullopt, 4}));
}

TEST(Load, PassesOverForeignFilesInAFolderButNotDamagedOnes) {
  const Scratch folder;
  const auto notes = folder.write("notes.txt", "hello");
  EXPECT_THAT(load_failure({folder.path()}), HasSubstr("holds no profile"));
  EXPECT_THAT(load_failure({notes}), ::testing::StartsWith(notes.string() + ": not a format"));
  EXPECT_THAT(load_failure({folder / "absent"}), HasSubstr("absent: no such file"));
  folder.write("t.json", rank_file(0));
  std::filesystem::create_directory_symlink(folder.path(), folder / "loop");
  EXPECT_THAT(load_runs({folder.path()}).warnings, ElementsAre(HasSubstr("notes.txt")));
  folder.write("u.json", kineto_text(R"({"ph" 1})"));
  EXPECT_THAT(load_failure({folder.path()}), HasSubstr("u.json: corrupt JSON"));
}

TEST(Load, PassesOverStrayFilesAndLinksThatLeaveTheRun) {
  const Scratch folder;
  folder.write("base/t.json", rank_file(0));
  folder.write("new/t.json", rank_file(1));
  folder.write("base/metrics.jsonl", "{\"loss\": 1}\n{\"loss\": 2}\n");
  folder.write("base/timings.csv", "name,start,duration\nload,0,5\n");
  for (const auto& [name, target] : {std::pair{"self", "self"}, {"up", ".."}, {"other", "../new"}})
    std::filesystem::create_symlink(target, folder / "base" / name);
  const LoadedRuns base = load_sets({{folder / "base"}, {folder / "new"}}).front();
  EXPECT_THAT(ranks_of(base), ElementsAre(ElementsAre(0)));
  EXPECT_THAT(base.warnings,
              ElementsAre(HasSubstr("metrics.jsonl"), HasSubstr("compared with"), HasSubstr("leads nowhere"),
                          HasSubstr("timings.csv"), HasSubstr("parent")));
}

TEST(Load, CountsARunOnceBesideItsCopyProfileAndExport) {
  const Scratch folder;
  const std::string trace = folder.write("t.json", kineto_text(kineto_event("kernel", "k", 5, 10)));
  folder.write("u.json", kineto_text(kineto_event("kernel", "k", 5, 10.001)));
  ASSERT_EQ(run({"gzip", "--keep", trace}).status, 0);
  ASSERT_EQ(run_cudiff({"export", trace, "-o", folder / "a.profile"}).status, 0);
  ASSERT_EQ(run_cudiff({"export", trace, "-o", folder / "b.json", "--format", "perfetto"}).status, 0);
  const LoadedRuns loaded = load_runs({folder.path()});
  ASSERT_EQ(loaded.runs.size(), 2);
  EXPECT_EQ(loaded.runs[0].name, trace);
  EXPECT_THAT(loaded.warnings, ::testing::Contains(HasSubstr("it repeats " + trace)).Times(3));
}

TEST(Load, ASignalLeavesNoUnpackedDatabaseBehind) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const Scratch folder;
    const Scratch temporary;
    ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
    Process cudiff({"env", "--default-signal", build_dir() / "bin/cudiff", "summary", folder / "pipe"},
                   {"TMPDIR=" + temporary.path().string()});
    // This is more than the pipe and the reader's buffers hold, so it returns once the copy is being written.
    std::ofstream pipe(folder / "pipe");
    pipe << database_bytes(recording_sql()) << std::string(8 << 20, '\0') << std::flush;
    EXPECT_FALSE(std::filesystem::is_empty(temporary.path()));
    ::kill(cudiff.pid(), signal);
    EXPECT_EQ(cudiff.wait().status, 128 + signal);
    EXPECT_TRUE(std::filesystem::is_empty(temporary.path()));
  }
}

TEST(Load, ReportsProgressKeepsTracesAndStops) {
  const Scratch folder;
  for (int rank = 0; rank < 4; ++rank) folder.write(fmt::format("{}.json", rank), rank_file(rank, 4));
  std::vector<double> fractions;
  const LoadedRuns loaded =
      load_runs({folder.path()}, {.keep_traces = true, .on_progress = [&](const LoadProgress& progress) {
                                    fractions.push_back(progress.fraction);
                                  }});
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.at(fractions.size() - 1), 1);
  EXPECT_THAT(loaded.traces.at(0).at(3)->trace.gpu.duration, ElementsAre(13'000));

  std::stop_source stop;
  EXPECT_THROW(load_runs({folder.path()}, {.on_progress = [&](const LoadProgress&) { stop.request_stop(); },
                                           .stop = stop.get_token()}),
               Cancelled);
}

TEST(Load, CallsNsysForItsOwnReportOrNamesTheCommand) {
  const Scratch folder;
  const std::string report = folder.write("my run.nsys-rep", "NVIDIA Tegra Profiler Report");
  const Outcome without = run_cudiff({"summary", report}, {"PATH=" + folder.path().string()});
  EXPECT_EQ(without.status, 2);
  EXPECT_THAT(without.err, HasSubstr("nsys export --type sqlite '" + report + "'"));

  execute_sql(folder / "exported", recording_sql());
  const auto stand_in =
      folder.write("nsys", fmt::format("#!/bin/sh\ncp '{}' \"$5\"\n", (folder / "exported").string()));
  std::filesystem::permissions(stand_in, std::filesystem::perms::owner_all);
  EXPECT_THAT(run_cudiff({"summary", report}, {"PATH=" + folder.path().string() + ":/bin"}).out,
              HasSubstr("axpy"));
}

TEST(Export, EachRankSendsHomeAProfileAndTheyMakeOneRun) {
  const Scratch folder;
  for (const int rank : {0, 1}) folder.write(fmt::format("traces/{}.json", 1 - rank), rank_file(rank));
  for (const char* rank : {"SLURM_PROCID=0", "SLURM_PROCID=1"}) {
    EXPECT_EQ(run_cudiff({"export", folder / "traces", "-o", folder / "home/{rank}.profile"}, {rank}).status,
              0);
  }
  EXPECT_THAT(ranks_of(load_runs({folder / "home/1.profile"})), ElementsAre(ElementsAre(1)));
  const LoadedRuns home = load_runs({folder / "home"});
  EXPECT_THAT(ranks_of(home), ElementsAre(ElementsAre(0, 1)));
  EXPECT_EQ(home.runs[0].ranks[1].totals, load_runs({folder / "traces"}).runs[0].ranks[1].totals);
  EXPECT_THAT(run_cudiff({"export", folder / "traces", "-o", folder / "{rank}"}, {"RANK=7"}).err,
              HasSubstr("no file holds rank 7"));
}

TEST(Export, WritesSafeCsvAndNeverOverwritesAnInput) {
  const Scratch folder;
  const std::string text =
      kineto_text(kineto_event("kernel", R"(=cmd(\"a\",b))", 7, 1.5, R"("device": 0, "stream": 7)"));
  const std::string input = folder.write("t.json", text);
  EXPECT_THAT(run_cudiff({"export", input, "--format", "csv"}).out,
              ::testing::EndsWith(
                  "\n1,0,,0,1500,kernel,\"'=cmd(\"\"a\"\",b)\",,,,,,,,,0,7,,,,1,steady,'=cmd,'=cmd,,\n"));
  for (const std::string& run : {input, folder.path().string()}) {
    EXPECT_EQ(run_cudiff({"export", run, "-o", input}).status, 2);
    EXPECT_EQ(read_file(input), text);
  }
}

}  // namespace
}  // namespace cudiff::testing
