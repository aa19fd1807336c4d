//! Why a file operation failed, in the same terms on every system.

use std::io;

use rustix::io::Errno;

pub type Result<T> = std::result::Result<T, ErrorCode>;

macro_rules! error_codes {
    ($($code:ident $name:literal $errno:ident)*) => {
        /// The errors of POSIX that programs act on. Any other is `Io`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
        pub enum ErrorCode {
            $(#[error($name)] $code,)*
        }

        impl From<Errno> for ErrorCode {
            fn from(errno: Errno) -> Self {
                match errno {
                    $(Errno::$errno => Self::$code,)*
                    // The same as `NOTSUP` on some systems.
                    other if other == Errno::OPNOTSUPP => Self::Unsupported,
                    _ => Self::Io,
                }
            }
        }
    };
}

error_codes! {
    Access "access" ACCESS
    Already "already" ALREADY
    BadDescriptor "bad-descriptor" BADF
    Busy "busy" BUSY
    CrossDevice "cross-device" XDEV
    Exist "exist" EXIST
    FileTooLarge "file-too-large" FBIG
    IllegalByteSequence "illegal-byte-sequence" ILSEQ
    InProgress "in-progress" INPROGRESS
    InsufficientMemory "insufficient-memory" NOMEM
    InsufficientSpace "insufficient-space" NOSPC
    Interrupted "interrupted" INTR
    Invalid "invalid" INVAL
    InvalidSeek "invalid-seek" SPIPE
    Io "io" IO
    IsDirectory "is-directory" ISDIR
    Loop "loop" LOOP
    NameTooLong "name-too-long" NAMETOOLONG
    NoEntry "no-entry" NOENT
    NotDirectory "not-directory" NOTDIR
    NotEmpty "not-empty" NOTEMPTY
    NotPermitted "not-permitted" PERM
    Overflow "overflow" OVERFLOW
    Pipe "pipe" PIPE
    Quota "quota" DQUOT
    ReadOnly "read-only" ROFS
    TextFileBusy "text-file-busy" TXTBSY
    TooManyLinks "too-many-links" MLINK
    Unsupported "unsupported" NOTSUP
    WouldBlock "would-block" AGAIN
}

impl From<io::Error> for ErrorCode {
    fn from(error: io::Error) -> Self {
        Errno::from_io_error(&error).map_or(Self::Io, Self::from)
    }
}
