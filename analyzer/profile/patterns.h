#pragma once

#include <string>
#include <vector>

#include "analyzer/model/profile.h"

/// A pattern is a shell glob (*, ?, [...]) that must match the whole of an operation's label, or of the name
/// of a kernel that serves it.
namespace cudiff {

bool matches_text(const std::string& pattern, const std::string& text);

bool matches_any(const std::vector<std::string>& patterns, const Profile& profile,
                 const Operation& operation);

}  // namespace cudiff
