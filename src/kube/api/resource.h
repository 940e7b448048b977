// The kinds of object that an API server serves, and its pages that hold none.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace inforce {

struct Resource {
  enum class Scope { kCluster, kNamespaced };

  std::string_view group;  // empty for the core group
  std::string_view version;
  std::string_view name;  // plural
  std::string_view kind;
  Scope scope;

  [[nodiscard]] std::string api_version() const {
    return fmt::format("{}{}{}", group, group.empty() ? "" : "/", version);
  }
  // As kubectl and `inforce rbac` take it, such as deployments.apps or replicasets/scale.apps.
  [[nodiscard]] std::string full_name(std::string_view subresource = "") const {
    return fmt::format("{}{}{}{}{}", name, subresource.empty() ? "" : "/", subresource, group.empty() ? "" : ".",
                       group);
  }
  [[nodiscard]] constexpr Resource in_version(std::string_view other) const {
    return {group, other, name, kind, scope};
  }
};

namespace resources {

using enum Resource::Scope;

inline constexpr Resource kPods{"", "v1", "pods", "Pod", kNamespaced};
inline constexpr Resource kNodes{"", "v1", "nodes", "Node", kCluster};
inline constexpr Resource kNamespaces{"", "v1", "namespaces", "Namespace", kCluster};
inline constexpr Resource kServices{"", "v1", "services", "Service", kNamespaced};
inline constexpr Resource kEndpoints{"", "v1", "endpoints", "Endpoints", kNamespaced};
inline constexpr Resource kSecrets{"", "v1", "secrets", "Secret", kNamespaced};
inline constexpr Resource kEvents{"", "v1", "events", "Event", kNamespaced};
inline constexpr Resource kPodTemplates{"", "v1", "podtemplates", "PodTemplate", kNamespaced};
inline constexpr Resource kResourceQuotas{"", "v1", "resourcequotas", "ResourceQuota", kNamespaced};
inline constexpr Resource kLimitRanges{"", "v1", "limitranges", "LimitRange", kNamespaced};
inline constexpr Resource kJobs{"batch", "v1", "jobs", "Job", kNamespaced};
inline constexpr Resource kCronJobs{"batch", "v1", "cronjobs", "CronJob", kNamespaced};
inline constexpr Resource kDeployments{"apps", "v1", "deployments", "Deployment", kNamespaced};
inline constexpr Resource kReplicaSets{"apps", "v1", "replicasets", "ReplicaSet", kNamespaced};
inline constexpr Resource kStatefulSets{"apps", "v1", "statefulsets", "StatefulSet", kNamespaced};
inline constexpr Resource kDaemonSets{"apps", "v1", "daemonsets", "DaemonSet", kNamespaced};
inline constexpr Resource kControllerRevisions{"apps", "v1", "controllerrevisions", "ControllerRevision", kNamespaced};
inline constexpr Resource kAutoscalers{"autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler",
                                       kNamespaced};
inline constexpr Resource kDisruptionBudgets{"policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget",
                                             kNamespaced};
inline constexpr Resource kNetworkPolicies{"networking.k8s.io", "v1", "networkpolicies", "NetworkPolicy", kNamespaced};
inline constexpr Resource kServiceAccounts{"", "v1", "serviceaccounts", "ServiceAccount", kNamespaced};
inline constexpr Resource kConfigMaps{"", "v1", "configmaps", "ConfigMap", kNamespaced};
inline constexpr Resource kClusterRoles{"rbac.authorization.k8s.io", "v1", "clusterroles", "ClusterRole", kCluster};
inline constexpr Resource kLeases{"coordination.k8s.io", "v1", "leases", "Lease", kNamespaced};
inline constexpr Resource kEndpointSlices{"discovery.k8s.io", "v1", "endpointslices", "EndpointSlice", kNamespaced};
inline constexpr Resource kIngresses{"networking.k8s.io", "v1", "ingresses", "Ingress", kNamespaced};
inline constexpr Resource kIngressClasses{"networking.k8s.io", "v1", "ingressclasses", "IngressClass", kCluster};
inline constexpr Resource kHttpRoutes{"gateway.networking.k8s.io", "v1", "httproutes", "HTTPRoute", kNamespaced};
inline constexpr Resource kGateways{"gateway.networking.k8s.io", "v1", "gateways", "Gateway", kNamespaced};
inline constexpr Resource kMutatingWebhooks{"admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations",
                                            "MutatingWebhookConfiguration", kCluster};
inline constexpr Resource kValidatingWebhooks{"admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations",
                                              "ValidatingWebhookConfiguration", kCluster};
inline constexpr Resource kValidatingPolicies{"admissionregistration.k8s.io", "v1", "validatingadmissionpolicies",
                                              "ValidatingAdmissionPolicy", kCluster};
inline constexpr Resource kValidatingPolicyBindings{"admissionregistration.k8s.io", "v1",
                                                    "validatingadmissionpolicybindings",
                                                    "ValidatingAdmissionPolicyBinding", kCluster};
inline constexpr Resource kMutatingPolicies{"admissionregistration.k8s.io", "v1", "mutatingadmissionpolicies",
                                            "MutatingAdmissionPolicy", kCluster};
inline constexpr Resource kMutatingPolicyBindings{"admissionregistration.k8s.io", "v1",
                                                  "mutatingadmissionpolicybindings", "MutatingAdmissionPolicyBinding",
                                                  kCluster};
inline constexpr Resource kCustomResourceDefinitions{"apiextensions.k8s.io", "v1", "customresourcedefinitions",
                                                     "CustomResourceDefinition", kCluster};
inline constexpr Resource kApiServices{"apiregistration.k8s.io", "v1", "apiservices", "APIService", kCluster};
inline constexpr Resource kSelfSubjectReviews{"authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview",
                                              kCluster};
inline constexpr Resource kSelfSubjectAccessReviews{"authorization.k8s.io", "v1", "selfsubjectaccessreviews",
                                                    "SelfSubjectAccessReview", kCluster};
inline constexpr Resource kSigningRequests{"certificates.k8s.io", "v1", "certificatesigningrequests",
                                           "CertificateSigningRequest", kCluster};

}  // namespace resources

inline constexpr const char* kVersionPage = "/version";
inline constexpr const char* kMetricsPage = "/metrics";
inline constexpr const char* kSliMetricsPage = "/metrics/slis";
inline constexpr const char* kRequestsPage = "/debug/api_priority_and_fairness/dump_requests";

}  // namespace inforce
