#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "base/document/document.h"
#include "base/result.h"
#include "kube/api/manifests.h"

namespace inforce {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

template <class T, class E>
T ok(Result<T, E> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return take_value(result);
}

template <class T, class E>
std::string error_of(const Result<T, E>& result) {
  return result ? "(no error)" : result.error().message;
}

inline Result<std::vector<Pod>> pods_in(const std::string& text) {
  auto input = TextReader::from_memory("pods.yaml", text);
  return read_pods(input, true);
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(testing::TempDir() + "inforce-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("mkdtemp failed");
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  std::string write(const std::string& name, const std::string& content) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << content;
    return file;
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

inline Value yaml(const std::string& text) { return ok(read_document("file", text)); }

}  // namespace inforce
