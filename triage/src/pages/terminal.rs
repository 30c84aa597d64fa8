//! Buckets in a terminal.

use crate::store::Bucket;
use crate::text::one_line;

const TITLE_WIDTH: usize = 140;

/// One row a bucket, and under it, if asked for, the command that fails.
pub(crate) fn table(buckets: &[Bucket], with_commands: bool) -> String {
    if buckets.is_empty() {
        return "No buckets.\n".to_owned();
    }
    let id_width = buckets.iter().map(|bucket| bucket.id.len()).max().unwrap_or_default();
    let mut table = format!("{:id_width$}  {:9}  {:>7}  {:>6}  TITLE\n", "ID", "STATUS", "HITS", "BYTES");
    for bucket in buckets {
        let (id, status, best) = (one_line(&bucket.id, id_width), bucket.status().name(), bucket.best());
        let title = one_line(&bucket.signature.title(), TITLE_WIDTH);
        let caveats: String = best.marks.caveats().iter().map(|caveat| format!(" [{caveat}]")).collect();
        table +=
            &format!("{id:id_width$}  {status:9}  {:>7}  {:>6}  {title}{caveats}\n", bucket.count(), best.input_bytes);
        if with_commands {
            table += &format!("    {}\n", bucket.command_line());
        }
    }
    table
}
