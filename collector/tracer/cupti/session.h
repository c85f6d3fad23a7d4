#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "collector/format/settings.h"
#include "collector/tracer/cupti/buffer_pool.h"
#include "collector/tracer/cupti/call_gate.h"
#include "collector/tracer/cupti/call_timer.h"
#include "collector/tracer/cupti/clock.h"
#include "collector/tracer/cupti/library.h"
#include "collector/tracer/events/event_queue.h"
#include "collector/tracer/stacks/callbacks.h"
#include "collector/tracer/wakeup.h"

namespace cudiff::collector {

/// This process's use of CUPTI: attached once, switched on and off for each window, and left once.
/// Any thread may call it. There is at most one, since CUPTI's buffer callbacks carry no context.
///
/// It never calls cuptiFinalize, which crashes running jobs.
class CuptiSession {
 public:
  CuptiSession(const format::Settings& settings, HostEventQueue& events, Wakeup& writer);

  /// Does nothing if attached or left already. Throws if no libcupti works, or another tool holds it.
  void attach();
  /// Opens or closes a window. Does nothing unless attached.
  void set_recording(bool wanted);
  /// Collects the records that are complete.
  void flush();
  /// Between windows: also takes the records of work that is still running, which have no times.
  void take_all_buffers();
  /// Looks for a step of the wall clock, and cuts the time around one out of the window. For the collector's
  /// thread.
  void follow_clock();
  /// Takes every buffer back and puts CUPTI as it was found. False if it had been left already.
  bool leave();
  /// Collects everything for the end of the process, leaving as much of CUPTI alone as it can.
  void drain_at_exit();
  /// In a forked child: CUPTI's threads are gone and any lock may be held.
  static void abandon_after_fork();

  /// Null until attached.
  const CuptiLibrary* library() const { return library_.load(std::memory_order_acquire); }
  bool attached() const { return state_ == State::attached; }
  bool has_left() const { return state_ == State::left; }
  /// CUPTI broke down, and what it still held is lost.
  bool has_failed() const { return failed_; }
  bool recording() const { return recording_.load(std::memory_order_acquire); }

  /// Nanoseconds since the session was made.
  int64_t elapsed_ns() const { return read_clock_ns(CLOCK_MONOTONIC) - created_ns_; }
  /// Once attached: the same by CUPTI's clock, which is the one that orders events.
  int64_t now_ns() const;
  /// For the collector's thread.
  int64_t to_elapsed_ns(uint64_t timestamp) const { return clock_.to_elapsed_ns(timestamp); }

  /// Null if stacks are off.
  StackObserver* stacks() const { return stacks_ ? &stacks_->observer() : nullptr; }

  BufferPool& buffers() { return buffers_; }
  /// Counts a buffer's records as dropped, and recycles it.
  void discard(const FilledBuffer& buffer);
  int64_t dropped_records() const { return dropped_records_; }

 private:
  enum class State : uint8_t { waiting, attached, left };
  class Lock;

  void subscribe_to_first_that_works();
  void listen_to_callbacks();
  std::optional<CuptiClock::Reading> read_both_clocks(const CuptiLibrary& cupti) const;
  void enable_window_callbacks();
  void open_window();
  void trace_unified_memory();
  void close_window();
  void collect_all(int64_t patience_ns);
  void count_dropped_by_cupti();
  void fail(const std::string& reason);
  void note_once(std::atomic_flag& noted, const char* text);
  void on_managed_allocation();
  void on_resource(CUpti_CallbackId id, const void* resource);
  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_buffer_completed(uint8_t* memory, size_t valid_bytes);

  const format::Settings& settings_;
  HostEventQueue& events_;
  Wakeup& writer_;
  const std::vector<std::string> toolkits_;
  const int64_t created_ns_ = read_clock_ns(CLOCK_MONOTONIC);
  BufferPool buffers_;
  const std::unique_ptr<StackCallbacks> stacks_ =
      settings_.stacks ? std::make_unique<StackCallbacks>() : nullptr;
  CallTimer call_timer_{events_};

  std::mutex mutex_;  ///< Orders calls that change CUPTI's state. Buffer callbacks never take it.
  std::atomic<State> state_ = State::waiting;
  std::atomic<bool> recording_ = false;
  std::atomic<const CuptiLibrary*> library_ = nullptr;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::vector<ApiFunction> window_callbacks_;  ///< Those that wait for the first window.
  CallGate gate_;
  CuptiClock clock_;
  std::atomic<bool> failed_ = false;
  std::atomic<bool> uses_managed_memory_ = false;
  std::atomic<bool> traces_jit_ = false;
  bool traces_unified_memory_ = false;
  std::atomic_flag noted_conditional_node_, noted_unified_memory_;
  Window window_;
  std::atomic<int64_t> dropped_records_ = 0;
};

}  // namespace cudiff::collector
