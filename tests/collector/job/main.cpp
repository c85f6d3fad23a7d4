// A job whose arguments are its steps, each NAME or NAME:VALUE. It runs on the doubles of CUDA's libraries.

#include <cudaProfiler.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <latch>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/collector/double/cubin.h"
#include "tests/collector/double/driver.h"

namespace {

namespace doubles = cudiff::doubles;
using Text = const std::string&;

constexpr const char* kKernel = "_Z5scaleIfEvPT_";  // void scale<float>(float*)

void* load_double(Text file, int scope) {
  return dlopen((std::filesystem::read_symlink("/proc/self/exe").parent_path() / file).c_str(),
                RTLD_NOW | scope);
}

/// For "12,multiplies": loads libplugin12.so, prints what plugin_multiplies returns, and unloads it.
void call_plugin(Text which) {
  const size_t comma = which.find(',');
  void* plugin = load_double("libplugin" + which.substr(0, comma) + ".so", RTLD_LOCAL);
  std::printf("%d\n",
              reinterpret_cast<int (*)()>(dlsym(plugin, ("plugin_" + which.substr(comma + 1)).c_str()))());
  dlclose(plugin);
}

void call_framework(Text major, Text call) {
  void* framework = load_double("libframework" + major + ".so", RTLD_LOCAL);
  const int status = reinterpret_cast<int (*)(const char*)>(dlsym(framework, "framework_call"))(call.c_str());
  if (status != 0) std::printf("%s gave %d\n", call.c_str(), status);
}

void launch_many(int count) {
  for (int launch = 0; launch < count; ++launch) doubles::launch(kKernel);
}

/// As in an eager LSTM, every third launch is a GEMM. It pauses so that the writer keeps up.
void launch_mixed(int count) {
  void* framework = load_double("libframework13.so", RTLD_LOCAL);
  const auto call = reinterpret_cast<int (*)(const char*)>(dlsym(framework, "framework_call"));
  for (int launch = 0; launch < count; launch += 3) {
    call("sgemm");
    launch_many(2);
    if (launch % 3000 == 0) usleep(10'000);
  }
}

void work_on_threads(int rounds) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([=] {
      for (int round = 0; round < rounds; ++round) {
        nvtxRangePushA("round");
        call_framework("13", "sgemm");
        nvtxRangePop();
      }
    });
  }
}

/// All threads live until each has launched.
void launch_from_crowd(int count) {
  std::latch launched(count);
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { launch_many(10), launched.arrive_and_wait(); });
}

/// For "40,code": a module in which the job's kernel has 40 registers and that code.
void load_module(Text which) {
  doubles::load_module(doubles::make_cubin(kKernel, which.substr(which.find(',') + 1), std::stoi(which)));
}

void use_payload_ranges() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  std::printf("enabled %d\n", nvtxDomainIsEnabled(domain));
  const auto push = [&](uint64_t flags) {
    const nvtxPayloadSchemaEntry_t entry{
        .flags = flags, .type = NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, .arrayOrUnionDetail = 5};
    const nvtxPayloadSchemaAttr_t schema{.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME |
                                                      NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                      NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                         .name = "no message",
                                         .entries = &entry,
                                         .numEntries = 1};
    const nvtxPayloadData_t payload{nvtxPayloadSchemaRegister(domain, &schema), 9, "innermost"};
    nvtxRangePushPayload(domain, &payload, 1);
  };
  nvtxEventAttributes_t outer{.version = NVTX_VERSION,
                              .size = sizeof outer,
                              .messageType = NVTX_MESSAGE_TYPE_ASCII,
                              .message = {.ascii = "outer"}};
  nvtxDomainRangePushEx(domain, &outer);
  push(NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE);
  nvtxDomainRangePop(domain);
  push(0);
  nvtxRangePopPayload(domain, nullptr, 0);
  nvtxDomainRangePop(domain);
}

void use_every_kind_of_range() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  const nvtxRangeId_t across_threads = nvtxRangeStartA("started");
  std::printf("%d\n", nvtxRangePushA("it's; DROP TABLE strings"));
  nvtxDomainRangePushEx(domain, &event);
  nvtxRangePop();  // Domains have separate stacks.
  nvtxMarkW(L"wide");
  nvtxDomainRangePop(nvtxDomainCreateA("library"));
  nvtxRangePop();  // One too many.
  std::thread([=] { nvtxRangeEnd(across_threads); }).join();
}

void print_lookups() {
  const auto file_of = [](void* address) {
    Dl_info info{};
    return dladdr(address, &info) != 0 ? std::filesystem::path(info.dli_fname).filename().string()
                                       : "nothing";
  };
  std::printf("next cuInit: %s\n", file_of(dlsym(RTLD_NEXT, "cuInit")).c_str());
  for (const char* name : {"cublasSgemm_v2", "cuptiSubscribe", "no_such_symbol", "printf"}) {
    const bool found = dlsym(RTLD_DEFAULT, name) != nullptr;
    std::printf("%s: found %d, error %d\n", name, found, dlerror() != nullptr);
  }
}

void print_signal_handlers() {
  for (int signal = 1; signal < 32; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    std::printf("%d", action.sa_handler != SIG_DFL);
  }
}

void in_child(const std::function<void()>& action) {
  if (fork() == 0) action();
  wait(nullptr);
}

/// Becomes a shell that prints its arguments and a variable.
void exec_shell(Text call) {
  const char* script = "echo $0 $1 ${GIVEN-inherited}";
  const char* const words[] = {"sh", "-c", script, "a", "b", nullptr};
  const char* const variables[] = {"GIVEN=given", nullptr};
  if (call == "execl") execl("/bin/sh", "sh", "-c", script, "a", "b", nullptr);
  if (call == "execlp") execlp("sh", "sh", "-c", script, "a", "b", nullptr);
  if (call == "execle") execle("/bin/sh", "sh", "-c", script, "a", "b", nullptr, variables);
  fexecve(open("/bin/sh", O_RDONLY), const_cast<char**>(words), const_cast<char**>(variables));
}

void repeat_until(Text file, const std::function<void()>& action) {
  for (; access(file.c_str(), F_OK) != 0; usleep(500)) action();
}

/// The name is long and never recurs, so that whatever keeps it shows.
void replay_in_new_range() {
  static int step = 0;
  nvtxRangePushA((std::to_string(++step) + std::string(500, '.')).c_str());
  doubles::replay();
  nvtxRangePop();
}

void limit_file_size(rlim_t bytes) {
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

int main(int count, char** arguments) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  const std::map<std::string, std::function<void(Text)>> steps = {
      {"init", [](Text) { cuInit(0); }},
      {"launch", [](Text number) { launch_many(std::stoi(number)); }},
      {"mixed", [](Text number) { launch_mixed(std::stoi(number)); }},
      {"untimed", [](Text) { doubles::launch(kKernel, false); }},
      {"everything", [](Text) { doubles::do_one_of_everything(); }},
      {"trivial", [](Text) { doubles::call_api(CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020); }},
      {"wait", [](Text ms) { doubles::fail_to_synchronize(std::stoi(ms)); }},
      {"slow_launch", [](Text ms) { doubles::launch_slowly(std::stoi(ms)); }},
      {"capture", [](Text) { doubles::begin_capture(); }},
      {"instantiate", [](Text how) { doubles::instantiate(how == "child"); }},
      {"replay", [](Text) { doubles::replay(); }},
      {"cublas12", [](Text call) { call_framework("12", call); }},
      {"cublas13", [](Text call) { call_framework("13", call); }},
      {"framework", [](Text call) { call_framework("13", call); }},
      {"cudnn", [](Text call) { call_framework("_dl", "cudnn," + call); }},
      {"nccl", [](Text call) { call_framework("_dl", "nccl," + call); }},
      {"module", load_module},
      {"compile", [](Text) { doubles::compile_ptx(); }},
      {"unload", [](Text id) { doubles::unload_module(std::stoi(id)); }},
      {"managed", [](Text) { doubles::use_managed_memory(); }},
      {"conditional", [](Text) { doubles::add_conditional_node(); }},
      {"fatal", [](Text) { doubles::break_cupti(); }},
      {"step_clock", [](Text seconds) { doubles::step_clock(std::stoi(seconds)); }},
      {"crowd", [](Text threads) { launch_from_crowd(std::stoi(threads)); }},
      {"payloads", [](Text) { use_payload_ranges(); }},
      {"load", [](Text file) { load_double(file, RTLD_GLOBAL); }},
      {"plugin", call_plugin},
      {"threads", [](Text rounds) { work_on_threads(std::stoi(rounds)); }},
      {"ranges", [](Text) { use_every_kind_of_range(); }},
      {"start", [](Text) { cuProfilerStart(); }},
      {"stop", [](Text) { cuProfilerStop(); }},
      {"lookups", [](Text) { print_lookups(); }},
      {"ask", [](Text) { std::puts(static_cast<const char*>(dlsym(RTLD_DEFAULT, "?"))); }},
      {"handlers", [](Text) { print_signal_handlers(); }},
      {"print", [](Text text) { std::puts(text.c_str()); }},
      {"sleep", [](Text ms) { usleep(std::stoi(ms) * 1000); }},
      {"await",
       [](Text file) {
         while (access(file.c_str(), F_OK) != 0) usleep(5000);
       }},
      {"replay_until", [](Text file) { repeat_until(file, replay_in_new_range); }},
      {"launch_until", [](Text file) { repeat_until(file, [] { launch_many(1); }); }},
      {"cd", [](Text folder) { std::filesystem::current_path(folder); }},
      {"file_limit", [](Text bytes) { limit_file_size(std::stoul(bytes)); }},
      {"raise", [](Text signal) { std::signal(std::stoi(signal), SIG_DFL), raise(std::stoi(signal)); }},
      {"_exit", [](Text status) { _exit(std::stoi(status)); }},
      {"exec",
       [&](Text program) {
         execv(program.empty() ? arguments[0] : program.c_str(),
               std::vector<char*>{arguments[0], const_cast<char*>("init"), const_cast<char*>("launch:7"),
                                  nullptr}
                   .data());
       }},
      {"shell", exec_shell},
      {"fork", [](Text end) { in_child([&] { end == "exit" ? std::exit(0) : _exit(0); }); }},
      {"worker", [](Text) { in_child([] { cuInit(0), launch_many(5), _exit(0); }); }},
  };
  for (int index = 1; index < count && arguments[index][0] != '-'; ++index) {
    const std::string step = arguments[index];
    const size_t colon = std::min(step.find(':'), step.size());
    steps.at(step.substr(0, colon))(step.substr(std::min(colon + 1, step.size())));
  }
}
