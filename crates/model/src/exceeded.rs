//! The limits that end a call.

use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;

/// Reads on from "`plugin` was stopped: ", and names the key that sets the limit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Exceeded {
    #[error("it ran for longer than {}. The limit is `timeout` in cubby.toml", format_duration(*.0))]
    Time(Duration),
    #[error("it ran for longer than {}. The limit is `limits.task_timeout` in cubby.toml", format_duration(*.0))]
    TaskTime(Duration),
    #[error("it did not describe itself within {}", format_duration(*.0))]
    ListingTime(Duration),
    #[error("a file system has not answered it within its limit of {}. It may have done part of its work, and the step that waits may still take effect", format_duration(*.0))]
    FileSystemTime(Duration),
    #[error("it waited for memory until its time was over. Other calls and unread replies have filled `limits.total_memory`, which is {}", ByteSize(*.0))]
    TotalMemory(u64),
    #[error("it needed more than {} of memory. The limit is `memory` in cubby.toml", ByteSize(*.0))]
    Memory(u64),
    #[error("it overflowed its stack, which has a fixed limit. Its recursion is too deep")]
    Stack,
    #[error("it needed a table of more than {0} elements, which is a fixed limit")]
    TableElements(usize),
    #[error("it held more than {0} WASI handles, which is a fixed limit")]
    Handles(usize),
    #[error("it printed more than {} to stdout and stderr. The limit is `limits.printed_size` in cubby.toml", ByteSize(*.0))]
    Printed(u64),
    #[error("its result is larger than {}. The limit is `limits.result_size` in cubby.toml", ByteSize(*.0))]
    Result(u64),
    #[error("it handed cubby more than {} at once, as a result or in a call. Only a `limits.result_size` above that in cubby.toml raises the limit", ByteSize(*.0))]
    Transfer(u64),
}
