//! Who takes part in what. Every combination would take hours, so the less telling ones are cut,
//! unless `--operations` names them.

use tamis_bench_contest::{Call, VALUES};

use super::Race;
use crate::operation::Operation::{self, *};
use crate::options::Workload;
use crate::results::Side;
use crate::roster::Member;

impl Race<'_> {
    pub(super) fn operations_of(&self, member: &Member) -> Vec<Operation> {
        let mut operations = self.options.operations();
        operations.retain(|&operation| {
            self.is_possible(member, operation)
                && (self.options.names_operations() || self.is_telling(member, operation))
        });
        operations
    }

    fn is_possible(&self, member: &Member, operation: Operation) -> bool {
        let (contender, label, call) = (&member.contender, &member.label, operation.call());
        let has_call = if operation.is_build() {
            contender.can_build(call)
        } else if operation.is_change() {
            contender.can_remove(call) && self.workload != Workload::Strings
        } else if operation.is_get() {
            contender.can_get(call)
        } else if label.family == VALUES {
            matches!(operation, Batch | Single) && contender.can_query(call)
        } else {
            call == Call::TwoThreads || contender.can_query(call)
        };
        let has_flags = if operation.is_like_for_like() {
            self.options.flags.contains(&label.flags)
        } else {
            label.flags == label.side.usual_flags()
        };
        let needs_integers =
            operation.is_like_for_like() || matches!(operation, AnyBatch | AnySingle);
        has_call
            && has_flags
            && contender.suits_rate(self.workload.fpr())
            && (contender.takes_integers() || self.workload == Workload::Strings)
            && !(needs_integers && self.workload == Workload::Strings)
            && !(call == Call::TwoThreads && self.meter.counts_instructions())
    }

    fn is_telling(&self, member: &Member, operation: Operation) -> bool {
        let label = &member.label;
        let (family, name) = (label.family.as_str(), label.name.as_str());
        let is_peer = label.side == Side::Peer;
        let is_main = member.is_at_main_level && label.side != Side::Released;
        // The levels at which targets are judged.
        if !member.is_at_main_level && label.level != "avx2" {
            return label.side == Side::Ours
                && operation == Batch
                && self.workload == Workload::Integers;
        }
        if family == VALUES {
            // In one part, ptr_hash is very slow to build from many keys. Few keys make only one anyway.
            return if self.is_large() {
                self.workload == Workload::Integers && is_main && name != "ptr_hash"
            } else {
                !matches!(name, "sux VFunc in shards" | "ptr_hash in parts")
            };
        }
        if self.workload != Workload::Integers {
            if !self.is_large() {
                return matches!(operation, Build | BuildSingle | Batch | Single);
            }
            let has_target = self.workload == Workload::Strings && family != "line";
            return matches!(operation, Batch | Single)
                && matches!(family, "bloom" | "fuse" | "line")
                && (!is_peer || (has_target && !matches!(name, "fastbloom" | "sux")));
        }
        if !self.is_large() {
            return true;
        }
        // cuckoo-clock would take 2 GB and minutes.
        if family == "window" {
            return is_main && !is_peer && matches!(operation, Build | Batch);
        }
        if family == "quotient-grown" {
            return matches!(operation, Build | Batch | Single);
        }
        if matches!(
            name,
            "fastbloom" | "qfilter" | "scalable_cuckoo_filter" | "atomic-cuckoo-filter" | "pleat"
        ) && operation.is_like_for_like()
        {
            return !operation.is_build() && label.flags == label.side.usual_flags();
        }
        match operation {
            Build => {
                is_main
                    || matches!(
                        (family, label.side),
                        ("line", _) | ("bloom" | "fuse" | "growing" | "quotient", Side::Ours)
                    )
            }
            BuildSingle => is_main && (is_peer || matches!(family, "bloom" | "quotient")),
            BuildTwoThreads => label.side == Side::Ours && (is_main || family == "line"),
            HashInsert => matches!(name, "tamis-bloom" | "sbbf-rs-safe"),
            Batch | Batch128 | Batch16 | Single => true,
            Hash | Chain => family != "growing",
            Remove | RemoveSingle | Refill | RefillSingle => true,
            GetBatch | GetSingle | GetBatchAbsent | GetSingleAbsent => true,
            BatchPresent | SinglePresent if family == "quotient" => true,
            BatchPresent | SinglePresent | AnyBatch | AnySingle | QueryTwoThreads => is_main,
        }
    }
}
