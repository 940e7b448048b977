// The text of the CRD.
//
// Every object in the schema keeps unknown fields, since the server would otherwise drop them before the webhook could
// name them. Truth values have no type, since server-side apply checks types before the webhook can take quotes off.
#include <fmt/format.h>

#include "areas/rollout/install/crd.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

std::string indented(std::string_view lines) {
  std::string text;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) text += fmt::format("  {}\n", line);
  }
  return text;
}

std::string field(std::string_view name, std::string_view description, std::string_view rest) {
  return fmt::format("{}:\n  description: >-\n    {}\n{}", name, description, indented(rest));
}

constexpr std::string_view kText = "type: string";
constexpr std::string_view kAmount = "x-kubernetes-int-or-string: true";
constexpr std::string_view kAnything = "x-kubernetes-preserve-unknown-fields: true";

std::string object_of(const std::string& fields) {
  return fmt::format("type: object\n{}\nproperties:\n{}", kAnything, indented(fields));
}

std::string steps_schema(bool is_alpha) {
  const std::string share =
      is_alpha
          ? field("weight", "The share of the traffic, from 1 to 100. Without replicas, also the share of the pods.",
                  kAmount)
          : field("traffic", "The share of the traffic, such as 20%. With no router it has no effect.", kText);
  const std::string step = object_of(
      field("replicas", "The number of canaries, or their percentage of the replicas, rounded up.", kAmount) + share +
      field("pause", "Without a duration, the step waits for approval, unless it is a last step of 100%.",
            object_of(field("duration", "How many seconds the step waits.", kAmount))));
  return field("steps", "Up to 50 steps. After the last one, every pod gets the new version.",
               "type: array\nitems:\n" + indented(step));
}

std::string strategy_schema(bool is_alpha) {
  std::string canary =
      steps_schema(is_alpha) +
      field("failureThreshold", "How many of a step's canaries may be unavailable. The default is 0.", kAmount) +
      field("patchPodTemplateMetadata", "For the pods of an extra canary workload alone.",
            object_of(field("labels", "Labels to add or replace.", kAnything) +
                      field("annotations", "Annotations to add or replace.", kAnything)));
  if (!is_alpha)
    canary +=
        field("enableExtraWorkloadForCanary",
              "If true, a Deployment's canaries come on top, and its stable version stays at full size.", kAnything);
  return field("strategy", "How a new template reaches the pods.",
               object_of(field("paused", "If true, the release stays at its step.", kAnything) +
                         field("canary", "A release in steps.", object_of(canary))));
}

std::string spec_schema(bool is_alpha) {
  std::string reference = field(
      "workloadRef", "The workload that is released, in the Rollout's namespace.",
      object_of(field("apiVersion", "Must be apps/v1.", kText) +
                field("kind", "Deployment, StatefulSet or DaemonSet.", kText) + field("name", "Its name.", kText)));
  if (is_alpha) reference = field("objectRef", "What is released.", object_of(reference));
  return field("spec", "What is released, and in which steps.",
               object_of(reference + strategy_schema(is_alpha) +
                         field("disabled", "If true, the workload updates by its own strategy.", kAnything)));
}

// With the default, one that no controller has seen does not pass for ready.
std::string status_schema() {
  const std::string fields =
      field("observedGeneration", "The generation that this status speaks of.", kAnything) +
      field("phase", "Initial, Healthy, Progressing or Disabled.", kAnything) +
      field("message", "What the release does or waits for.", kAnything) +
      field("conditions", "Ready, Reconciling, Stalled, Protected, Progressing and Succeeded.", kAnything) +
      field("canaryStatus", "The current step, its state, and the number of canaries.", kAnything);
  return field("status", "How far the release has come.", "default: {observedGeneration: -1}\n" + object_of(fields));
}

std::string version_entry(bool is_alpha) {
  const std::string_view description =
      is_alpha ? "A canary release, carried out by inforce. A Deployment gets an extra canary workload, unless the "
                 "annotation rollouts.kruise.io/rolling-style is partition."
               : "A canary release, carried out by inforce.";
  const std::string schema = field("openAPIV3Schema", description, object_of(spec_schema(is_alpha) + status_schema()));
  return fmt::format(R"(- name: {0}
  served: {1}
  storage: {1}
  subresources: {{status: {{}}}}
  additionalPrinterColumns:
    - {{name: Status, type: string, jsonPath: .status.phase}}
    - {{name: Canary_Step, type: integer, jsonPath: .status.currentStepIndex}}
    - {{name: Canary_State, type: string, jsonPath: .status.currentStepState}}
    - {{name: Message, type: string, jsonPath: .status.message}}
    - {{name: Age, type: date, jsonPath: .metadata.creationTimestamp}}
  schema:
{2})",
                     is_alpha ? "v1alpha1" : "v1beta1", !is_alpha, indented(indented(schema)));
}

}  // namespace

std::string crd_yaml() {
  return R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.rollouts.kruise.io
  annotations:
    inforce.dev/crd-version: "2"
spec:
  group: rollouts.kruise.io
  scope: Namespaced
  names: {kind: Rollout, listKind: RolloutList, plural: rollouts, singular: rollout}
  versions:
)" + indented(indented(version_entry(false) + version_entry(true)));
}

}  // namespace inforce::rollout
