"""Models of choice by elimination by aspects, in which the options' aspects are either given or inferred."""
