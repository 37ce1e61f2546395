// A record of tests/vectors, whose README gives the format.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Hiroba.Tests
{
    sealed class Record
    {
        readonly Dictionary<string, string> fields = new Dictionary<string, string>();

        public string Name { get; private set; }
        public string this[string key] => fields[key];

        // Those whose names start with `prefix`, of which there must be some.
        public static List<Record> Read(string file, string prefix)
        {
            var records = new List<Record>();
            foreach (string line in File.ReadLines(Path.Combine(Environment.GetEnvironmentVariable("VECTORS"), file)))
            {
                if (line == "" || line[0] == '#') continue;
                string[] halves = line.Split(new[] { '=' }, 2);
                if (line[0] == '[') records.Add(new Record { Name = line.Trim('[', ']') });
                else records.Last().fields[halves[0].Trim()] = halves[1].Trim();
            }
            records.RemoveAll(record => !record.Name.StartsWith(prefix, StringComparison.Ordinal));
            Checks.Check(records.Count > 0, $"{file} has {prefix}");
            return records;
        }

        public byte[] Bytes(string key = "bytes") => Checks.Unhex(this[key]);
        public string Text(string key) => this[key] == "none" ? null : this[key].Trim('"');
        public ulong Number(string key) => ulong.Parse(this[key]);
        public ulong[] Numbers(string key) => this[key].Split(' ').Select(ulong.Parse).ToArray();

        public float[] Floats(string key) =>
            this[key].Split(' ').Select(word => float.Parse(word, CultureInfo.InvariantCulture)).ToArray();
    }
}
