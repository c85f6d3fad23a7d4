#include "collector/tracer/cupti/call_gate.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace cudiff::collector {
namespace {

using namespace std::chrono_literals;

constexpr ApiFunction kLaunch{CUPTI_CB_DOMAIN_RUNTIME_API, 1, "cudaLaunchKernel"};
constexpr ApiFunction kDriverLaunch{CUPTI_CB_DOMAIN_DRIVER_API, 1, "cuLaunchKernel"};
constexpr ApiFunction kWait{CUPTI_CB_DOMAIN_RUNTIME_API, 2, "cudaDeviceSynchronize"};

void pass(CallGate& gate, const ApiFunction& function, CUpti_ApiCallbackSite site) {
  gate.on_api_call(function.domain, function.id, {.callbackSite = site});
}

TEST(CallGate, HasNoThreadInALaunchWhileItIsClosed) {
  CallGate gate(1h);
  for (const ApiFunction& function : {kLaunch, kDriverLaunch}) gate.add(function);
  std::atomic<int> launching = 0, launches = 0;
  std::vector<std::jthread> threads;
  threads.reserve(3);
  while (threads.size() < 3) {
    threads.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        pass(gate, kLaunch, CUPTI_API_ENTER);
        ++launching;
        pass(gate, kDriverLaunch, CUPTI_API_ENTER);
        std::this_thread::sleep_for(50us);
        pass(gate, kDriverLaunch, CUPTI_API_EXIT);
        --launching, ++launches;
        pass(gate, kLaunch, CUPTI_API_EXIT);
      }
    });
  }
  while (launches < 1000) {
    std::this_thread::sleep_for(100us);
    const CallGate::Closed closed(gate);
    ASSERT_EQ(launching, 0);
  }
}

TEST(CallGate, HoldsUpNeitherASyncNorTheThreadThatClosedIt) {
  CallGate gate(1h);
  for (const ApiFunction& function : {kLaunch, kWait}) gate.add(function);
  bool passed = false;
  std::jthread([&] { pass(gate, kWait, CUPTI_API_ENTER); }).join();
  const CallGate::Closed closed(gate);
  pass(gate, kLaunch, CUPTI_API_ENTER);
  pass(gate, kLaunch, CUPTI_API_EXIT);
  std::jthread([&] {
    pass(gate, kWait, CUPTI_API_ENTER);
    passed = true;
  }).join();
  EXPECT_TRUE(passed);
}

}  // namespace
}  // namespace cudiff::collector
