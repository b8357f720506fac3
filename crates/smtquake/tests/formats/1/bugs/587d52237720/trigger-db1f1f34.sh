#!/bin/sh
exec z3 "$(dirname "$0")/trigger-db1f1f34.smt2"
