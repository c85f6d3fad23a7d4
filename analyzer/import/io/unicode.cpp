#include "analyzer/import/io/unicode.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "analyzer/util/error.h"

namespace cudiff {
namespace {

class Utf16Source : public ByteSource {
 public:
  Utf16Source(std::endian order, std::unique_ptr<ByteSource> source)
      : source_(std::move(source)),
        converter_(::iconv_open("UTF-8", order == std::endian::little ? "UTF-16LE" : "UTF-16BE")) {
    if (reinterpret_cast<intptr_t>(converter_) == -1)
      throw Error("iconv cannot read UTF-16 here; save it as UTF-8");
  }
  ~Utf16Source() override { ::iconv_close(converter_); }
  Utf16Source(const Utf16Source&) = delete;
  Utf16Source& operator=(const Utf16Source&) = delete;

  size_t read(std::span<char> buffer) override {
    while (unread_.empty()) {
      if (!convert_block()) return 0;
    }
    const size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  bool convert_block() {
    const size_t fetched = read_fully(*source_, std::span(utf16_).subspan(left_));
    left_ += fetched;
    char* from = utf16_.data();
    char* to = utf8_.data();
    size_t room = utf8_.size();
    while (::iconv(converter_, &from, &left_, &to, &room) == size_t(-1) && errno == EILSEQ) {
      *to++ = '?';  // For an unpaired surrogate.
      --room;
      from += 2;
      left_ -= 2;
    }
    std::memmove(utf16_.data(), from, left_);
    unread_ = {utf8_.data(), to};
    return fetched > 0;
  }

  std::unique_ptr<ByteSource> source_;
  iconv_t converter_;
  std::array<char, 16 << 10> utf16_{};
  std::array<char, 24 << 10> utf8_{};
  size_t left_ = 0;  ///< Bytes of a character that the block's end split.
  std::string_view unread_;
};

}  // namespace

std::optional<std::endian> detect_utf16(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return std::endian::little;
  if (head.starts_with("\xfe\xff")) return std::endian::big;
  constexpr size_t kSample = 32;
  if (head.size() < kSample) return std::nullopt;
  const auto zeros_only_at = [&](size_t parity) {
    for (size_t at = 0; at < kSample; ++at) {
      if ((head[at] == 0) != (at % 2 == parity)) return false;
    }
    return true;
  };
  if (zeros_only_at(1)) return std::endian::little;
  if (zeros_only_at(0)) return std::endian::big;
  return std::nullopt;
}

std::unique_ptr<ByteSource> utf16_to_utf8(std::endian order, std::unique_ptr<ByteSource> source) {
  return std::make_unique<Utf16Source>(order, std::move(source));
}

void repair_utf8(std::span<char> text) {
  namespace utf = boost::locale::utf;
  for (auto at = std::ranges::find_if(text, [](char byte) { return (byte & 0x80) != 0; });
       at != text.end();) {
    auto next = at;
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) {
      *at = '?';
      next = at + 1;
    }
    at = next;
  }
}

}  // namespace cudiff
