#!/bin/sh
exec z3 "$(dirname "$0")/trigger-717ff94d.smt2"
