apiVersion: v2
name: policies
description: The admission rules of the namespace payments
version: 1.0.0
