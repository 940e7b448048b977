// The text of the CRDs.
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
      field("matches", "Requests that go to the canaries whatever the weight, by path, headers or queryParams.",
            kAnything) +
      field("requestHeaderModifier", "Headers to set, add or remove on the canaries' requests. Needs an HTTPRoute.",
            kAnything) +
      field("pause", "Without a duration, the step waits for approval, unless it is a last step of 100%.",
            object_of(field("duration", "How many seconds the step waits.", kAmount))));
  return field("steps", "Up to 50 steps. After the last one, every pod gets the new version.",
               "type: array\nitems:\n" + indented(step));
}

std::string routings_schema() {
  const std::string entry = object_of(
      field("service", "The Service of the workload's pods.", kText) +
      field("gracePeriodSeconds",
            "For requests under way to end, and for a proxy that can't be asked. The default is 3.", kAnything) +
      field("gateway", "A route of Gateway API.",
            object_of(field("httpRouteName", "The HTTPRoute that leads to the Service.", kText))) +
      field("ingress", "An Ingress.",
            object_of(field("name", "The Ingress that leads to the Service.", kText) +
                      field("classType", "Must be nginx.", kText))));
  return field("trafficRoutings", "At most one entry: what splits the requests.",
               "type: array\nitems:\n" + indented(entry));
}

std::string strategy_schema(bool is_alpha) {
  const std::string shared =
      steps_schema(is_alpha) + routings_schema() +
      field("failureThreshold", "How many of a step's canaries may be unavailable. The default is 0.", kAmount);
  const std::string blue_green =
      is_alpha
          ? ""
          : field("blueGreen", "A release whose new pods come on top, and get all requests before an old one goes.",
                  object_of(shared));
  std::string canary = shared + field("patchPodTemplateMetadata", "For the pods of an extra canary workload alone.",
                                      object_of(field("labels", "Labels to add or replace.", kAnything) +
                                                field("annotations", "Annotations to add or replace.", kAnything)));
  if (!is_alpha)
    canary +=
        field("enableExtraWorkloadForCanary",
              "If true, a Deployment's canaries come on top, and its stable version stays at full size.", kAnything);
  return field("strategy", "How a new template reaches the pods.",
               object_of(field("paused", "If true, the release stays at its step.", kAnything) +
                         field("canary", "A release in steps.", object_of(canary)) + blue_green));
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

std::string analysis_crd_yaml() {
  const std::string metric = object_of(
      field("name", "Its name in the status.", kText) +
      field(
          "compare", "The canaries' rate of bad requests against the stable pods'.",
          object_of(
              field("bad", "Raw counters of bad requests. <<pods>> and <<revision>> are filled in for each side.",
                    kText) +
              field("total", "Raw counters of all requests, likewise.", kText) +
              field("worseBy", "The ratio that must not slip through. The default is 2.", kAnything) +
              field("ceiling", "A rate that is shown to be below this passes too. The default is 0.1%.", kAnything))) +
      field("threshold", "Any query, against bounds.",
            object_of(field("query", "PromQL, with the same placeholders.", kText) +
                      field("min", "The least that passes.", kAnything) +
                      field("max", "The most that passes.", kAnything))));
  const std::string spec = object_of(
      field("prometheus", "A name from the controller's --prometheus. The default is default.", kText) +
      field("interval", "Between two readings. The default is 30s.", kAnything) +
      field("warmUp", "The start of a step that is not counted. The default is 0s.", kAnything) +
      field("timeout", "With no verdict by then, the Rollout is Stalled. The default is 30m.", kAnything) +
      field("observeSplit", "If false, a step doesn't wait for the counted requests to fit its weight.", kAnything) +
      field("metrics", "Up to 10. Each must pass.", "type: array\nitems:\n" + indented(metric)));
  const std::string schema = field("openAPIV3Schema", "How inforce judges a release's canaries by their metrics.",
                                   object_of(field("spec", "What is asked of Prometheus.", spec)));
  return R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: analyses.inforce.dev
  annotations:
    inforce.dev/crd-version: "1"
spec:
  group: inforce.dev
  scope: Namespaced
  names: {kind: Analysis, listKind: AnalysisList, plural: analyses, singular: analysis}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
)" + indented(indented(indented(indented(schema))));
}

std::string crd_yaml() {
  return R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rollouts.rollouts.kruise.io
  annotations:
    inforce.dev/crd-version: "3"
spec:
  group: rollouts.kruise.io
  scope: Namespaced
  names: {kind: Rollout, listKind: RolloutList, plural: rollouts, singular: rollout}
  versions:
)" + indented(indented(version_entry(false) + version_entry(true)));
}

}  // namespace inforce::rollout
