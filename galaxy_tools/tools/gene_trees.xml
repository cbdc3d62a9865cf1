<tool id="mlsupertree_gene_trees" name="mlsupertree gene-trees" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="BSD-3-Clause">
    <description>quickly estimate a phylogeny from each alignment</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="requirements">
        <edam_operation>operation_0540</edam_operation>
    </expand>
    <command detect_errors="exit_code"><![CDATA[@GENE_TREES@]]></command>
    <expand macro="manifest" datasets="alignments"/>
    <inputs>
        <param name="alignments" type="data" format="fasta,phylip,nex,nexus,clustal,stockholm,txt,data" multiple="true" optional="true" min="1" label="Alignments" help="Choose at least one dataset, or a list collection, of aligned DNA, protein or binary sequences."/>
        <expand macro="gene_trees_inputs"/>
    </inputs>
    <outputs>
        <expand macro="gene_trees_outputs"/>
    </outputs>
    <tests>
        <test expect_num_outputs="3">
            <param name="alignments" value="wrappers/gene1.fasta,wrappers/gene2.fasta" ftype="fasta"/>
            <param name="extras" value="table,pairs"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="\(Eskil_major:[0-9.]+,Fenwa_nigra:" n="2"/>
            </expand>
            <expand macro="assert_output" name="table" ftype="tabular">
                <has_line_matching expression="gene2.fasta\tdna\t8\t300\t.*"/>
            </expand>
            <output name="pairs" ftype="tabular">
                <metadata name="column_names" value="alignment,taxon_1,taxon_2,problem,distance"/>
                <assert_contents>
                    <has_n_lines n="1"/>
                </assert_contents>
            </output>
        </test>
        <test expect_num_outputs="2">
            <param name="alignments" value="wrappers/gene1.fasta" ftype="fasta"/>
            <param name="method" value="cfn-ml"/>
            <section name="advanced">
                <param name="data_type" value="dna"/>
                <param name="full_names" value="true"/>
                <param name="effort" value="0.5"/>
                <param name="seed" value="5"/>
            </section>
            <param name="extras" value="summary"/>
            <expand macro="assert_output" name="output" ftype="nhx">
                <has_text_matching expression="\(Eskil_major:[0-9.]+,Fenwa_nigra:"/>
            </expand>
            <expand macro="assert_output" name="summary" ftype="json">
                <has_text text="cfn-ml reads DNA as purines and pyrimidines"/>
                <has_json_property_with_value property="full_names" value="true"/>
                <has_json_property_with_value property="effort" value="0.5"/>
                <has_json_property_with_value property="seed" value="5"/>
            </expand>
        </test>
        <test expect_failure="true" expect_exit_code="1">
            <param name="alignments" value="inputs/base.nwk" ftype="txt"/>
            <expand macro="assert_error" text="Error: base.nwk"/>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Estimates an unrooted tree from each alignment, ready for *mlsupertree species-tree*. It reads FASTA,
PHYLIP, NEXUS, Clustal and Stockholm. Gaps and ambiguity codes are missing data. These methods are
fast and simple, and give no support values: for richer models, use IQ-TREE.

**Which method?**

logdet-nj (the default)
    Neighbour joining on log-det distances, which allow base composition to differ among lineages.
    For DNA, protein and binary data.
logdet-quartets
    Only the splits that every quartet supports. It is cautious, and leaves the rest unresolved.
parsimony
    For binary characters. It can join long branches wrongly, however long the alignment.
cfn-ml
    Maximum likelihood under the two-state model of Cavender, Farris and Neyman.

The last two read DNA as purines and pyrimidines, and so ignore transitions.

**Outputs**

- **Gene trees.** One on each line, in the order of the table of alignments. The other tools of this
  suite know each by the name of its alignment.
- **Alignments.** Each one's size and missing share, and its numbers of saturated pairs of sequences
  and of pairs with too few sites in common. Distrust the trees of those that have many.
    ]]></help>
    <expand macro="citations"/>
</tool>
