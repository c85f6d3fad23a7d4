#include "collector/tracer/collector.h"

#include <pthread.h>

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include "collector/preload/message.h"
#include "collector/tracer/cupti/search.h"
#include "collector/tracer/guard.h"
#include "collector/tracer/signal_mask.h"
#include "collector/tracer/symbols.h"

namespace cudiff::collector {
namespace {

constexpr int64_t kCommitPeriodNs = 250'000'000;
constexpr int64_t kFirstCommitNs = 50'000'000;
/// How long a window's file waits for the GPU to finish what was launched within the window.
constexpr int64_t kLongestDrainNs = 3'000'000'000;
/// The longest that a stalled disk or driver can hold the job up when it ends.
constexpr int64_t kPatienceNs = 5'000'000'000;

constexpr const char* kAtSizeLimit = "stopped recording at the size limit; the job goes on";
constexpr const char* kLostToReader = "lost the last records, because another program is reading ";

}  // namespace

Collector::Collector(format::Settings settings) : settings_(std::move(settings)) {}

void Collector::start(void (*on_attach)()) {
  on_attach_ = on_attach;
  follow_schedule();
  try {
    const BlockedSignals blocked;
    recorder_.start_sampling();
    std::thread([this] {
      pthread_setname_np(pthread_self(), "cudiff");
      StackObserver::ignore_this_thread();
      run();
    }).detach();
  } catch (const std::system_error& error) {
    has_ended_ = true;
    stop(std::string("not recording: ") + error.what());
  }
}

void Collector::note(const std::string& text) { events_.push(Note{session_.elapsed_ns(), text}); }

void Collector::stop(const std::string& reason) {
  if (!session_.leave()) return;
  say(reason.c_str());
  note("cudiff: " + reason);
  const std::lock_guard lock(mutex_);
  stop_reason_ = reason;
  work_.post();
}

void Collector::step_aside() {
  if (session_.has_left()) return;
  std::string reason = "stepped aside for the job's own profiler, and kept what was recorded so far";
  // The driver serves only the copy that attached first, even after we have left it.
  if (session_.attached() && cupti_copies_among(loaded_library_paths()).size() > 1) {
    reason += "; that profiler gets no GPU events unless it uses " + session_.library()->path +
              ", so name the job's own libcupti in CUDIFF_CUPTI";
  }
  stop(reason);
}

std::optional<int64_t> Collector::follow_schedule() {
  if (session_.has_left()) {
    end_window();
    const std::lock_guard lock(mutex_);
    if (session_.has_failed()) stop_reason_ = "CUPTI failed";
    if (!stop_reason_.empty()) schedule_.report_stop(stop_reason_);
    return std::nullopt;
  }
  const ScheduleState wanted = schedule_.at(session_.elapsed_ns());
  try {
    if ((wanted.recording || wanted.standing_by) && !session_.attached()) {
      session_.attach();
      on_attach_();
    }
    if (settings_.separate_windows()) {
      follow_separate_windows(wanted);
    } else if (!settings_.profiler_api) {
      session_.set_recording(wanted.recording);
    }
  } catch (const std::runtime_error& error) {
    stop(std::string("not recording: ") + error.what());
  }
  return wanted.next_change_ns;
}

void Collector::follow_separate_windows(const ScheduleState& wanted) {
  if (!wanted.recording || wanted.window != window_) end_window();
  if (!wanted.recording || wanted.window == window_) return;
  if (recorder_.has_open_file()) close_window_file(false);
  window_ = wanted.window;
  {
    const BlockedSignals blocked;  // The first window may open on the job's thread.
    recorder_.open_file(schedule_.stem(), wanted.window, wanted.offset_ns);
  }
  if (!recorder_.has_open_file()) return stop(kAtSizeLimit);
  session_.set_recording(true);
  next_commit_ns_ = session_.elapsed_ns() + kFirstCommitNs;
}

void Collector::end_window() {
  if (!recorder_.has_open_file() || window_ended_ns_) return;
  session_.set_recording(false);
  window_ended_ns_ = session_.elapsed_ns();
  session_.flush();
  recorder_.write_pending();
  recorder_.watch_environment(true, false);
}

bool Collector::is_window_drained() {
  if (!window_ended_ns_) return false;
  const int64_t waited_ns = session_.elapsed_ns() - *window_ended_ns_;
  return waited_ns >= (session_.buffers().lent_count() == 0 ? kCommitPeriodNs : kLongestDrainNs);
}

void Collector::close_window_file(bool may_retry) {
  session_.take_all_buffers();
  recorder_.write_pending();
  recorder_.watch_environment(false, false);
  if (!recorder_.commit(true)) {
    if (may_retry) return;
    say(kLostToReader, recorder_.path().c_str());
  }
  recorder_.close_file();
  window_ended_ns_.reset();
}

void Collector::write_and_commit() {
  session_.flush();
  recorder_.write_pending();
  recorder_.watch_environment(false, false);
  if (recorder_.reached_size_limit()) stop(kAtSizeLimit);
  if (is_window_drained()) close_window_file(true);
  recorder_.commit(false);
  schedule_.read_requests(session_.elapsed_ns());
}

void Collector::write_checkpoint() {
  if (settings_.separate_windows()) {  // A window that is marked complete must not change again.
    end_window();
    if (recorder_.has_open_file()) close_window_file(false);
    return schedule_.stop_listening();
  }
  session_.flush();
  recorder_.write_pending();
  recorder_.watch_environment(true, true);
  recorder_.commit(true);
}

void Collector::record_until_finished() {
  next_commit_ns_ = session_.elapsed_ns() + kFirstCommitNs;
  while (!finish_wanted_) {
    const int64_t next_change = follow_schedule().value_or(next_commit_ns_);
    work_.wait(std::max<int64_t>(std::min(next_commit_ns_, next_change) - session_.elapsed_ns(), 0));
    if (finish_wanted_) break;
    follow_schedule();  // Before any writing, so that windows open and close on time.
    const bool checkpoint = checkpoint_wanted_.exchange(false);
    if (checkpoint || session_.elapsed_ns() >= next_commit_ns_) {
      checkpoint ? write_checkpoint() : write_and_commit();
      next_commit_ns_ = session_.elapsed_ns() + kCommitPeriodNs;
      if (checkpoint) checkpointed_.post();
    } else {
      recorder_.write_pending();
    }
  }
}

const char* Collector::why_nothing_was_recorded() const {
  if (recorder_.reached_size_limit()) return "recorded nothing: the size limit is too small";
  if (settings_.profiler_api) return "recorded nothing: the job never called cudaProfilerStart";
  if (settings_.on_demand) return "recorded nothing: cudiff capture never asked";
  if (settings_.every_ns)
    return "recorded nothing: the process ended before the delay did, or between windows";
  return "recorded nothing: the job ended before the delay did";
}

void Collector::write_last() {
  const bool stopped_early = session_.has_left();
  recorder_.write_pending();  // Makes room for what CUPTI still holds.
  session_.drain_at_exit();
  recorder_.write_pending();
  if (!stopped_early && !recorder_.has_recorded()) {
    say(why_nothing_was_recorded());
    note(std::string("cudiff: ") + why_nothing_was_recorded());
  } else if (!stopped_early && recorder_.reached_size_limit()) {
    say("stopped recording at the size limit");
    note("cudiff: stopped recording at the size limit");
  }
  if (settings_.separate_windows() && window_ == 0) recorder_.open_file(schedule_.stem(), {}, {});
  recorder_.write_pending();
  recorder_.watch_environment(!window_ended_ns_, true);
  if (!recorder_.commit(true)) say(kLostToReader, recorder_.path().c_str());
  schedule_.stop_listening();
}

void Collector::run() {
  try {
    record_until_finished();
    write_last();
  } catch (const std::exception& error) {
    guard([&] {
      session_.leave();
      const std::string reason = "cannot write " + recorder_.path().string() + ": " + error.what();
      say("stopped recording; the job goes on: ", reason.c_str());
      schedule_.report_stop(reason);
    });
  }
  has_ended_ = true;
  checkpointed_.post();
  finished_.post();
}

void Collector::checkpoint() {
  if (has_ended_ || finish_wanted_) return;
  checkpointed_.wait(0);  // The answer to an earlier request that ran out of patience.
  checkpoint_wanted_ = true;
  work_.post();
  checkpointed_.wait(kPatienceNs);
}

void Collector::finish() {
  if (finish_wanted_.exchange(true) || has_ended_) return;
  work_.post();
  // The backlog is bounded, so waiting for as long as it shrinks ends too.
  for (uint64_t handled = recorder_.buffers_handled(); !finished_.wait(kPatienceNs);) {
    const uint64_t before = std::exchange(handled, recorder_.buffers_handled());
    if (handled == before)
      return say("gave up waiting for the disk or the driver; the recording is incomplete");
  }
}

}  // namespace cudiff::collector
