#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "collector/format/settings.h"
#include "collector/tracer/cupti/session.h"
#include "collector/tracer/host/range_observer.h"
#include "collector/tracer/recorder.h"
#include "collector/tracer/wakeup.h"
#include "collector/tracer/windows/schedule.h"

namespace cudiff::collector {

/// Runs one process's recording from a thread of its own. It is never destroyed: the job's threads and
/// exit handlers may call it to the very end.
class Collector {
 public:
  /// Throws if it cannot write to the output folder.
  explicit Collector(format::Settings settings);

  /// Attaches to CUPTI if a window is due, and starts the thread. `on_attach` runs after attaching.
  void start(void (*on_attach)());

  /// Stops recording for good and keeps what there is. `reason` goes to standard error and the recording.
  void stop(const std::string& reason);
  /// Stops, for a profiler that the job is starting.
  void step_aside();
  void note(const std::string& text);

  // Both give up after a few seconds without progress, and are safe in a signal handler.
  /// Commits, marked complete, but goes on if the process does.
  void checkpoint();
  void finish();

  CuptiSession& session() { return session_; }
  HostEventQueue& events() { return events_; }
  RangeObserver& ranges() { return ranges_; }
  const format::Settings& settings() const { return settings_; }

 private:
  void run();
  void record_until_finished();
  /// Returns the time of the next change, if any.
  std::optional<int64_t> follow_schedule();
  void follow_separate_windows(const ScheduleState& wanted);
  void end_window();
  /// Whether CUPTI has handed over all of the window that has ended, or has had its time.
  bool is_window_drained();
  void close_window_file(bool may_retry);
  void write_and_commit();
  void write_checkpoint();
  const char* why_nothing_was_recorded() const;
  void write_last();

  const format::Settings settings_;
  Wakeup work_;
  Wakeup checkpointed_;
  Wakeup finished_;
  HostEventQueue events_{work_};
  CuptiSession session_{settings_, events_, work_};
  RangeObserver ranges_{session_, events_};
  Schedule schedule_{settings_, session_.elapsed_ns()};
  Recorder recorder_{settings_, session_, events_, schedule_.stem()};
  int64_t next_commit_ns_ = 0;
  // With separate windows.
  int64_t window_ = 0;                      ///< The latest that was opened.
  std::optional<int64_t> window_ended_ns_;  ///< While its file waits for the last records.
  std::mutex mutex_;
  std::string stop_reason_;  ///< Under the mutex.
  void (*on_attach_)() = nullptr;
  std::atomic<bool> checkpoint_wanted_ = false;
  std::atomic<bool> finish_wanted_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace cudiff::collector
