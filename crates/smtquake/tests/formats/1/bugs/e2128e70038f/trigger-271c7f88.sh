#!/bin/sh
exec z3 "$(dirname "$0")/trigger-271c7f88.smt2"
